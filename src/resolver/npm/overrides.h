#pragma once

#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "core/npm/semver.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {

/// One key of the project's "overrides", or the whole table. A rule with rules inside it is also a
/// scope: they hold for everything below the package that it matches.
struct OverrideRule {
  /// Refuses a rule that is malformed, or that contradicts a dependency of `root` itself.
  static Result<std::unique_ptr<OverrideRule>> Read(const ProjectFolder& root);

  /// The innermost rule of this scope, or of one around it, for a dependency. Null if none.
  const OverrideRule* Match(std::string_view dependency, std::string_view spec) const;
  /// The scope for what lies below a package that this rule matched.
  const OverrideRule* ScopeBelow() const { return inner.empty() ? outer : this; }
  /// Whether this is `scope` or lies inside it.
  bool IsWithin(const OverrideRule* scope) const;
  void CollectNames(std::set<std::string>& names) const;

  std::string name;
  /// From a key such as "name@^1"; nothing if it holds for every version.
  std::optional<Range> versions;
  /// With "$name" looked up. Empty if it only opens a scope.
  std::string replacement;
  const OverrideRule* outer = nullptr;
  std::list<OverrideRule> inner;
};

}  // namespace tidegate::npm
