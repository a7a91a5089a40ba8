#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/npm/spec.h"
#include "core/pypi/specifier.h"
#include "gate/gate.h"

namespace tidegate {

/// A request for a package, such as "npm:express@^4" or "pypi:pandas[excel]>=2".
struct PackageSpec {
  /// Whether an argument is a spec rather than a path.
  static bool LooksLikeOne(std::string_view text);

  /// Fails only if `text` names no ecosystem. Whatever else is wrong with it, such as an invalid
  /// name or a git source, becomes a row in `report`, and gives nothing.
  static Result<std::optional<PackageSpec>> Parse(std::string_view text, const Gate& gate,
                                                  Report& report);
  /// The same for a dependency as package.json has it.
  static std::optional<PackageSpec> FromNpm(const npm::NamedSpec& named, const Gate& gate,
                                            Report& report);

  /// With the version if the spec is exact, and otherwise an empty one.
  Release Pinned() const;

  /// For an alias, its target.
  PackageId package;
  std::variant<npm::Spec, pypi::SpecifierSet> versions;
};

}  // namespace tidegate
