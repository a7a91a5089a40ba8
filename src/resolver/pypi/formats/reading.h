#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "resolver/pypi/formats/python_project.h"
#include "resolver/pypi/formats/source_pin.h"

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
  /// For kForeign.
  ForeignOrigin origin;
  /// For kFolder a clean path in the project, and for kForeign a place with no credential.
  std::string location;
  SourcePin pin;
};

using Dependencies = std::vector<Dependency>;

/// What one manifest says, in any format.
struct Declared {
  /// Appends the lists of a requirements file.
  void Add(const Declared& listed);

  std::string file;
  std::string folder;
  /// Normalised. Empty for a manifest that is only a list of needs.
  std::string name;

  Dependencies base;
  std::map<std::string, Dependencies> extras;
  /// With included groups written out.
  std::map<std::string, Dependencies> groups;
  std::set<std::string> default_groups = {"dev"};
  std::set<std::string> default_extras;
  /// Of each set, at most one may be selected: such as "extra 'cpu'".
  std::vector<std::set<std::string>> conflicts;
  Dependencies constraints;
  Dependencies overrides;
  /// The names that are never installed, whatever needs them.
  std::set<std::string> excluded;
  /// As in ReleaseLimits.
  std::set<std::string> only_wheels;
  /// Each pair is a key with its value, for messages, and whether the target's Python suits it.
  std::vector<std::pair<std::string, bool>> python_demands;

  Member member;
  OwnBuild build;
  /// Whether it is importable. Nothing means: only if something depends on it.
  std::optional<bool> is_package;
  std::vector<IndexOption> indexes;
  std::vector<std::string> ignored;
};

bool IsArchiveName(std::string_view path);
/// An empty text always holds.
Result<Marker> ParseOptionalMarker(std::string_view text);
Result<Marker> BothOf(const Marker& one, const Marker& other);

using Names = std::set<std::string>;

/// What the readers of every format are given, and the project that they fill in.
class Reading {
 public:
  Reading(const ProjectFiles& project_files, Selection wanted, const Target& target);

  /// Whether something with this marker is wanted: it holds, or every platform is asked for.
  bool Wants(const Marker& marker) const;
  /// False if the selection spans environments, which may differ in their versions of a name.
  bool IsOneEnvironment() const { return !selection.everything && !selection.any_platform; }
  /// Whether the target's Python is in a PEP 440 range.
  Result<bool> PythonIsIn(std::string_view range) const;
  /// Whether the target's Python has the major and minor numbers of `version`.
  bool PythonIsLike(std::string_view version) const;
  /// Records the first demand that the target's Python does not meet.
  void Demand(std::string_view file, std::string_view what, bool is_met);
  /// Checks a lockfile's requires-python, and its list of markers of which one must hold.
  Status DemandOfLock(JsonView lock, std::string_view environments_key);

  /// The groups to install, given those that are on unless left out.
  Names GroupsGiven(const Names& defaults) const;
  /// Refuses a selected name that is not among these.
  Status CheckSelection(const Names& extras, const Names& groups, const Names& packages) const;

  /// Merges repeats of a release. Refuses a second version in one environment.
  Status AddLocked(LockedPackage package);
  void AddForeign(const Dependency& dependency, const std::string& locked_version = {});
  void AddMember(const Member& member, const OwnBuild& build);

  const ProjectFiles& files;
  /// With normalised names, but for those of files.
  Selection selection;
  MarkerEnvironment environment;
  PythonProject project;
  /// The manifest's, if there is one.
  Names default_groups = {"dev"};
  BuiltMetadata built;
  /// Whether the folder's pyproject.toml was read as a manifest.
  bool has_read_pyproject = false;

 private:
  std::string python_version_;
  /// Positions in `project.locked` by normalised name and version.
  std::map<std::pair<std::string, std::string>, std::size_t> locked_at_;
  /// Positions in `project.foreign`.
  std::map<std::string, std::size_t> foreign_at_;
  Names members_seen_;
};

/// Adds a hash such as "sha256:ab12…" unless it is weak. Refuses a malformed one.
Status AddHash(std::string_view text, LockedPackage& package);
/// The name that a URL or path ends in.
std::string FilenameIn(std::string_view place);
/// Adds the name that a URL or path ends in.
void AddFilename(std::string_view place, LockedPackage& package);

}  // namespace tidegate::pypi::formats
