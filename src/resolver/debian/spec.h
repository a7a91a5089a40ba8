#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"

namespace tidegate::debian {

/// A package as apt is asked for it: "jq", "jq=1.7.1-6" or "jq=1.7*".
struct Spec {
  /// Fails with Code::kBadInput.
  static Result<Spec> Parse(std::string_view text);

  bool Accepts(std::string_view candidate) const;
  /// With the version only if that is exact.
  Release ToRelease() const;
  std::string ToString() const;
  auto operator<=>(const Spec&) const = default;

  PackageId package;
  /// Empty for any. A "*" at its end stands for any rest.
  std::string version;
};

/// Reads the `[runtime] packages` of a tidegate.toml.
Result<std::vector<Spec>> ParseSpecs(const std::vector<std::string>& texts);

}  // namespace tidegate::debian
