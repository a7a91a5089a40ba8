#pragma once

// Reads a Python project as it will be when an installer gets to it.

#include <set>

#include "api/hook/install_finder.h"
#include "api/hook/python/environment.h"
#include "core/json_reader.h"

namespace tidegate::hook {

/// A project as it was read, with the folders of all the pyproject.toml files behind it.
struct LoadedProject {
  pypi::PythonProject project;
  std::set<Path> folders;
};

/// Reads `file` alone, and no lockfile beside it.
Result<LoadedProject> LoadManifest(const InstallFinder& finder, const Path& folder,
                                   const std::string& file, const Selection& selection,
                                   const std::string& python_version);
/// An empty table if the folder has no pyproject.toml.
Result<JsonDocument> PyprojectIn(const InstallFinder& finder, const Path& folder);
void AddExtrasOf(JsonView pyproject, std::vector<std::string>& extras);
/// Poetry installs every group that is not marked optional.
void AddGroupsOf(JsonView pyproject, bool with_optional, std::vector<std::string>& groups);
/// The root of the uv workspace of which the current project is a member, if it is one.
std::optional<Path> WorkspaceAround(const InstallFinder& finder);

// What the arguments of Python's installers stand for.

/// The parts of a project that uv or Poetry is told to install.
struct ProjectChoice {
  std::vector<std::string> groups;
  /// Groups and extras.
  std::vector<std::string> left_out;
  std::vector<std::string> extras;
  std::vector<std::string> packages;
  bool takes_default_groups = true;
  bool takes_all_groups = false;
  bool takes_all_extras = false;
  bool takes_all_packages = false;
  bool omit_dev = false;
  bool has_chosen_python = false;
};

/// Adds to one install, whose settings must be in place. What it takes to build a folder goes into
/// an environment of its own, and so to the finder as another install.
class PythonPackages {
 public:
  PythonPackages(InstallFinder& finder, Install& install) : finder_(finder), install_(install) {}

  /// An argument of `pip install`, such as "pandas>=2" or ".[dev]".
  Status AddRequirement(const Word& word);
  /// The same, but also as uvx and Poetry write it: "ruff@latest", "ruff@0.4.1", "flask@^3.0".
  Status AddToolRequirement(const Word& word);
  /// A requirements file, a pyproject.toml or a pylock.toml.
  Status AddFile(const Word& path);
  /// The extras to take of such a pyproject.toml.
  void TakeExtras(std::vector<std::string> extras, bool all) {
    extras_ = std::move(extras);
    takes_all_extras_ = all;
  }
  /// "name" or "path/pyproject.toml:name".
  Status AddGroup(std::string_view text);
  /// Returns whether the script has inline metadata.
  Result<bool> AddScript(const Word& path);
  /// The project around the current folder.
  Status AddProject(const ProjectChoice& choice);
  /// The [build-system] requirements of a folder; only their names unless they are fetched.
  Status AddBuildOf(const Path& folder, bool is_fetched = true);
  /// The requirements in a file of constraints or overrides.
  Result<std::vector<std::string>> BoundsIn(const Word& path);

 private:
  enum class Listing : std::uint8_t { kDependencies, kGroup };

  Status AddFolder(std::string_view text);
  /// What setup.py and setup.cfg ask for, as far as reading them tells.
  Status AddSetupFiles(const Path& folder, bool with_extras);
  Status AddListed(const Path& folder, const std::string& file, const Selection& selection,
                   Listing listing);
  Status TakeSources(const pypi::PythonProject& project);
  /// A folder, and the file's path within it.
  Result<std::pair<Path, std::string>> LocateFile(const Word& path) const;
  Status Select(const Path& root, const Path& nearest, const ProjectChoice& choice);
  /// Returns the folders of the projects that were read.
  Result<std::set<Path>> ChoosePython(const Path& root, const ProjectChoice& choice,
                                      const PythonEnvironment& environment);

  InstallFinder& finder_;
  Install& install_;
  std::vector<std::string> extras_;
  bool takes_all_extras_ = false;
};

}  // namespace tidegate::hook
