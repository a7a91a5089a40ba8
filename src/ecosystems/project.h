#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/context.h"
#include "resolver/project_files.h"
#include "resolver/project_settings.h"
#include "resolver/selection.h"
#include "runtime/toolchain.h"

namespace tidegate {

/// Contents by path within a project.
using FileTexts = std::map<std::string, std::string>;

/// What a command is to work on: specs, or else a project's folder, manifest or lockfile.
struct PackageSource {
  std::vector<std::string> specs;
  Path project;
  Selection selection;
  /// For files from someone else: nothing outside their folder is read. It must hold no link.
  bool is_confined = false;
  /// The own packages of the project that a recipe's files stand for.
  std::vector<Member> members;
  /// Whether a lockfile that is named may be an old copy, which its folder's manifest does not fit.
  bool may_be_copy = false;
  PinUse pin_use = PinUse::kComplete;
  /// Whether the command lists or builds the runtime itself, and so needs its exact versions.
  bool pins_runtime = false;
  /// If there are any, they are the whole project, which like specs has no folder.
  FileTexts made_up_files;
  /// If set, the project is read through the files that this gives.
  std::function<ProjectFiles(ProjectFiles)> watch;
};

/// Copies what is read into `kept`, but for dot files, which may hold tokens.
ProjectFiles Keeping(ProjectFiles files, FileTexts& kept);

/// A folder, which stands for every ecosystem, or a manifest or lockfile, which stands for its own.
struct ProjectLocation {
  static Result<ProjectLocation> Of(const Path& location, bool is_confined = false);
  Error NothingThere() const;

  ProjectFiles files;
  /// Empty for a folder.
  std::string file;
};

/// What the ecosystems share while one command works on one project.
struct ProjectWork {
  /// Reads the project's settings, which may tighten `scope`. `file` is as in ProjectLocation.
  static Result<std::unique_ptr<ProjectWork>> Start(const Context& home, const ProjectFiles& files,
                                                    Scope scope, Report& report,
                                                    const std::string& file = {});

  /// Made on first use, from the members below.
  Toolchain& toolchain();
  /// Call once the ecosystems have added theirs to `settings.ignored`.
  void NoteIgnoredSettings() const;

  Context context;
  Report& report;
  /// Empty if the project is made up from specs.
  Path folder;
  ProjectSettings settings;
  ProjectRuntime runtime;
  /// The groups that will not be built, and so are not judged.
  Omit omit;
  /// Whether install scripts and builds from source may run.
  bool may_run_code = true;
  bool checks_reproducibility = false;
  std::optional<Toolchain> made_toolchain;
};

struct LockRequest {
  Path project;
  bool update_all = false;
  /// The names whose pins are dropped.
  std::vector<std::string> update;
  /// Takes the registry's hash for pinned entries that have none.
  bool fill_hashes = false;
  /// With no group or extra, all are locked.
  Selection selection;
  /// Write nothing, and fail if the lockfile would change.
  bool check = false;
};

struct AddRequest {
  Path project;
  std::vector<std::string> specs;
  /// Such as "devDependencies". Empty keeps a name where it is, or adds it to "dependencies".
  std::string section;
  Section python_section;
  /// As in PackageSource.
  bool is_confined = false;
  /// The groups that will not be built, and so are not judged.
  Omit omit;
  bool run_scripts = true;
  AskedVersions runtimes;
};

/// A second lockfile would leave every later build asking which one is meant.
Error PinnedElsewhere(std::string_view lockfile);

}  // namespace tidegate
