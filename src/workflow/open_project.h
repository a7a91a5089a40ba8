#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "resolver/npm/lockfiles/project.h"
#include "resolver/pypi/formats/python_project.h"
#include "workflow/context.h"
#include "workflow/npm/resolution.h"
#include "workflow/toolchain.h"

namespace tidegate {

/// What a command is to work on: specs, or else a project's folder, manifest or lockfile.
struct PackageSource {
  std::vector<std::string> specs;
  Path project;
  Selection selection;
  /// For files from someone else: nothing outside their folder is read. It must hold no link.
  bool is_confined = false;
  /// The own packages of the Python project that a recipe's files stand for.
  std::vector<Member> members;
  PinUse pin_use = PinUse::kComplete;
  /// If set, the project is read through the files that this gives.
  std::function<ProjectFiles(ProjectFiles)> watch;
};

/// Contents by path within a project.
using FileTexts = std::map<std::string, std::string>;

/// The ecosystems that a location stands for: a folder for both, and a file for its own.
struct ProjectLocation {
  static Result<ProjectLocation> Of(const Path& location, bool is_confined = false);

  /// Nothing if it does not stand for Python, or the folder has no Python side.
  Result<std::optional<pypi::PythonProject>> LoadPython(const Selection& selection,
                                                        const Target& target = {}) const;
  bool HasNpm() const;
  Error NothingThere() const;

  ProjectFiles files;
  /// Empty for a folder.
  std::string file;
};

struct OpenedProject {
  Toolchain::Request ToolchainRequest() const {
    return {folder, settings, python.has_value(), runtime};
  }

  /// Empty if it is made up from specs.
  Path folder;
  ProjectSettings settings;
  ProjectRuntime runtime;
  std::optional<npm::Project> npm;
  /// The manifests and the lockfile behind `npm`, whether they were read or made up.
  FileTexts npm_files;
  /// Those behind `python`, as they were read.
  FileTexts python_files;
  std::optional<pypi::PythonProject> python;
};

/// Loads a project, resolving its npm side in memory if that has no lockfile, or makes one up from
/// specs. If that resolution is refused there is no npm side, and `report` has the reasons.
Result<OpenedProject> OpenProject(Context& context, const PackageSource& source, Report& report);

/// Tightens the policy as the project asks, and tells of the settings that are ignored.
Result<ProjectSettings> ApplySettings(Context& context, const ProjectFiles& files,
                                      const std::optional<pypi::PythonProject>& python = {});

struct ResolvedProject {
  npm::Project project;
  /// The text of its package-lock.json.
  std::string lockfile;
};

/// Resolves the npm side of the project in `files`. Writes nothing.
Result<std::optional<ResolvedProject>> ResolveProject(Context& context, const ProjectFiles& files,
                                                      const ProjectSettings& settings,
                                                      npm::ResolveOptions options, Report& report);

}  // namespace tidegate
