#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/survey.h"
#include "registry-mirror/lineage.h"

namespace tidegate {

/// Who published a release, how, and after what, as its registry tells. Mirrors strip much of this:
/// whatever is empty is unknown.
struct Publication {
  enum class Signature : std::uint8_t {
    kAbsent,
    /// There is one, but no key to check it by.
    kUnchecked,
    kInvalid,
    kValid,
  };
  /// Says that the publisher is new to the package.
  struct Handover {
    /// The last release before they came.
    EarlierRelease before;
    /// The packages that it did not depend on.
    std::vector<std::string> added_dependencies;
  };

  Json ToJson() const;
  static Publication FromJson(JsonView json);

  /// An account at the registry, as are the maintainers.
  std::string publisher;
  /// Those who can publish the package.
  std::vector<std::string> maintainers;
  /// By a CI job that the registry trusts; `publisher` then names no person.
  bool is_trusted_publishing = false;
  /// Whether the registry lists an attestation of where it was built. That is not verified here.
  bool has_provenance = false;
  Signature signature = Signature::kAbsent;
  /// Why it is unchecked or invalid.
  std::string signature_trouble;
  /// The install scripts. One with no command stands for any that the registry does not name.
  std::vector<Survey::Script> scripts;
  /// The publisher's word, as is the commit.
  std::string repository;
  std::string commit;
  /// Nearest first; see Lineage.
  std::vector<EarlierRelease> earlier;
  std::optional<Handover> handover;
};

/// "absent", "unchecked", "invalid" or "valid".
std::string_view NameOf(Publication::Signature signature);

}  // namespace tidegate
