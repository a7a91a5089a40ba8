#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/pypi/python_project.h"

namespace tidegate::pypi::formats {

/// One thing that a project asks for, wherever it comes from.
struct Dependency {
  /// kMember is a member of the workspace, known by its name alone.
  enum class Kind : std::uint8_t { kRegistry, kMember, kFolder, kForeign };

  /// PEP 508. A path after "@" starts at the folder `base`.
  static Result<Dependency> Parse(std::string_view text, std::string_view base);
  /// Makes it come from a URL, or from a path that starts at the folder `base`.
  void PointAt(std::string_view place, std::string_view base);
  /// Makes it come from a repository; `system` is such as "git".
  void PointAtRepository(std::string_view system, std::string_view url);
  /// For kRegistry.
  Result<Requirement> ToRequirement() const;

  Kind kind = Kind::kRegistry;
  /// Normalised. A bare path or URL has none.
  std::string name;
  std::vector<std::string> extras;
  SpecifierSet specifier;
  Marker marker;
  /// For kForeign, such as "a git dependency".
  std::string origin;
  /// For kFolder a clean path in the project, and for kForeign a place with no credential.
  std::string location;
};

using Dependencies = std::vector<Dependency>;

/// What one manifest says, in any format.
struct Declared {
  std::string file;
  std::string folder;
  /// Normalised. Empty for a manifest that is only a list of needs.
  std::string name;

  Dependencies base;
  std::map<std::string, Dependencies> extras;
  /// With included groups written out.
  std::map<std::string, Dependencies> groups;
  std::set<std::string> default_groups = {"dev"};
  Dependencies constraints;
  Dependencies overrides;
  /// Each pair is a key with its value, for messages, and whether the target's Python suits it.
  std::vector<std::pair<std::string, bool>> python_demands;

  Member member;
  /// Whether it is importable. Nothing means: only if something depends on it.
  std::optional<bool> is_package;
  std::vector<IndexOption> indexes;
  std::vector<std::string> ignored;
};

bool IsArchiveName(std::string_view path);
/// An empty text always holds.
Result<Marker> ParseOptionalMarker(std::string_view text);
Result<Marker> BothOf(const Marker& one, const Marker& other);

}  // namespace tidegate::pypi::formats
