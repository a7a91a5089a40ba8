#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/npm/spec.h"
#include "core/pypi/requirement.h"
#include "gate/gate.h"

namespace tidegate {

/// A request for a package, such as "npm:express@^4", "pypi:pandas[excel]>=2" or a package URL.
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

  /// As package.json would have it beside `folder_name`: `selector`, behind the alias if it is one.
  std::string WithSelector(std::string_view selector) const;

  /// For an alias, its target.
  PackageId package;
  std::variant<npm::Spec, pypi::Requirement> versions;
  /// What an npm package is installed as.
  std::string folder_name;
};

struct SpecsByEcosystem {
  std::vector<PackageSpec> npm;
  std::vector<pypi::Requirement> pypi;
};

/// Leaves out those that PackageSpec::Parse() gives a row in `report`.
Result<SpecsByEcosystem> ParseSpecs(const std::vector<std::string>& texts, const Gate& gate,
                                    Report& report);

/// For npm specs that are to be installed together.
Status CheckNoneIsRepeated(const std::vector<PackageSpec>& specs);

}  // namespace tidegate
