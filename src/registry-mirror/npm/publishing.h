#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "registry-mirror/lineage.h"

namespace tidegate::npm {

/// Who published a release, how, and after what. What the registry leaves out is empty.
struct Publishing {
  static Publishing Read(std::string_view fields);
  void AppendTo(std::string& fields) const;

  std::string publisher;
  /// By a CI job that the registry trusts, with no person's token.
  bool is_trusted_publishing = false;
  bool has_provenance = false;
  /// Those who could publish then. Kept only if the registry does not say who can now.
  std::vector<std::string> maintainers;
  /// dist.signatures, as JSON text.
  std::string signatures;
  std::string repository;
  std::string commit;
  std::vector<EarlierRelease> earlier;
  /// If its publisher is new to the package, the last release before they came.
  std::optional<EarlierRelease> before_publisher;
};

}  // namespace tidegate::npm
