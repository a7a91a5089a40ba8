#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/foreign_origin.h"
#include "core/pypi/marker.h"
#include "core/pypi/requirement.h"
#include "gate/pinned_source.h"
#include "resolver/project_files.h"
#include "resolver/pypi/formats/build_system.h"
#include "resolver/pypi/formats/release_limits.h"
#include "resolver/selection.h"

namespace tidegate::pypi {

/// What the project needs always, or for one extra or dependency group.
struct RequirementSet {
  enum class Kind : std::uint8_t { kBase, kExtra, kGroup };
  Kind kind = Kind::kBase;
  /// Normalised; empty for kBase.
  std::string name;
  /// Whether a group is installed unless left out.
  bool is_default = false;
  /// Flat: included groups, and members with their extras, are replaced by what they need. Only
  /// registry requirements, with their markers not yet evaluated.
  std::vector<Requirement> requirements;
  /// The same for what is from no index. One counts only once its source is approved.
  std::vector<Requirement> foreign;
};

/// A file that the lockfile's own tool would fetch from where the lockfile says.
struct LockedFile {
  /// Empty if the lockfile gives only a hash, and `location` is then an index.
  std::string name;
  /// A URL, perhaps with a secret, or a path.
  std::string location;
  /// Such as "sha256:ab12…", weak and unknown ones too. The tools accept a match with any one.
  std::vector<std::string> hashes;
};

struct LockedPackage {
  /// As the lockfile has them, so maybe invalid, and the version maybe empty.
  std::string name;
  std::string version;
  /// Of all its files, whatever their platform. Weak hashes are left out, so there may be none.
  std::vector<Hash> hashes;
  /// The file names that the lockfile gives or that its URLs end in, where it has either.
  std::vector<std::string> filenames;
  std::vector<LockedFile> files;
};

/// A dependency that is not from an index, or on a path outside the project.
struct ForeignDependency {
  /// May be empty.
  std::string name;
  ForeignOrigin origin;
  std::string location;
  /// Set if it is pinned, and so can be approved.
  std::optional<PinnedSource> source;
  /// What a lockfile says that this gives; may be empty.
  std::string version;
};

/// An index or a find-links place that one of the project's files names.
struct IndexOption {
  std::string url;
  /// Such as "requirements.txt: line 3: --extra-index-url".
  std::string place;
};

/// How one of the project's own packages is built, and what only that gives it.
struct OwnBuild {
  /// Its member's.
  std::string name;
  std::string folder;
  BuildSystem system;
  /// Such as "src/app/_version.py". With none, it need not be built.
  std::vector<std::string> makes;
  bool computes_needs = false;
  /// Whether those needs are all that says what to install.
  bool is_essential = false;
  bool takes_version_from_git = false;
  bool may_compile = false;
  bool needs_rust = false;
  /// A build requirement that is to come from a folder, a URL or the workspace.
  std::string tool_from_elsewhere;
};

/// By folder, the METADATA that the build of one of the project's own packages wrote.
using BuiltMetadata = std::map<std::string, std::string>;

/// The Python side of a project, for one selection and one target.
struct PythonProject {
  /// Whether a file of this name is one that Load() reads.
  static bool IsOneOfItsFiles(std::string_view name);
  /// `file` is the manifest or lockfile that the user named; empty finds them. Code::kNotFound if
  /// the folder has no Python side, and otherwise Code::kBadInput.
  static Result<PythonProject> Load(const ProjectFiles& files, const std::string& file,
                                    const Selection& selection, const Target& target,
                                    const BuiltMetadata& built = {});

  /// File names; either may be empty. A requirements file with hashes is both.
  std::string manifest;
  std::string lockfile;
  /// Set if the project does not run on the target's Python: who asks for what.
  std::optional<std::string> python_mismatch;
  /// The numbers that a version manager's file gives first, and a sentence that says so.
  std::string named_python;
  std::string named_python_reason;

  /// The selected ones. Empty if there is no manifest.
  std::vector<RequirementSet> needs;
  /// What else the manifest asks for that the lockfile may install with those: the unselected parts
  /// of a flat lockfile, and what the project says that its packages need.
  std::vector<Requirement> other_needs;
  std::vector<Requirement> constraints;
  std::vector<Requirement> overrides;
  /// What the lockfile installs for the selection and target. Nothing if there is no lockfile.
  std::optional<std::vector<LockedPackage>> locked;

  /// Among what is selected.
  std::vector<Member> members;
  std::vector<ForeignDependency> foreign;
  std::vector<IndexOption> indexes;
  /// Settings that mean nothing here: "file: key".
  std::vector<std::string> ignored;
  /// One for each of the members.
  std::vector<OwnBuild> builds;
  ReleaseLimits limits;
  /// Whether a file was selected as a group. No lockfile covers that, but it may have hashes.
  bool has_group_files = false;
  std::vector<LockedPackage> group_file_pins;
};

}  // namespace tidegate::pypi
