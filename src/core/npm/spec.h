#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/foreign_origin.h"
#include "core/result.h"

namespace tidegate::npm {

/// What a dependency asks for: the value beside a name in package.json.
struct Spec {
  enum class Kind : std::uint8_t { kVersion, kRange, kTag, kGit, kUrl, kTarball, kFolder };

  static Result<Spec> Parse(std::string_view text);

  bool IsFromRegistry() const { return kind <= Kind::kTag; }
  /// Whether any locked release will do, even a prerelease. A tag names whatever it named then.
  bool TakesAnyVersion() const { return kind == Kind::kTag || selector.empty() || selector == "*"; }
  /// For a spec that is from a registry.
  bool Admits(std::string_view version) const;

  Kind kind = Kind::kRange;
  /// The package behind an alias ("npm:other@1"); otherwise empty.
  std::string alias_of;
  /// The version, range or tag; the path, without "file:"; or else the text as given.
  std::string selector;
};

/// "name@spec" taken apart. A bare name has the spec "*"; a bare location has no name.
struct NamedSpec {
  static NamedSpec Split(std::string_view text);

  std::string name;
  std::string spec;
};

/// For a spec that is not from a registry.
ForeignOrigin OriginOf(const Spec& spec);

/// The package that a dependency asks for: its own name, unless its spec is an alias.
std::string PackageBehind(std::string_view name, std::string_view spec);

}  // namespace tidegate::npm
