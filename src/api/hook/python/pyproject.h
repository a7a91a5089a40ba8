#pragma once

// Reads a Python project as it will be when an installer gets to it.

#include <set>

#include "api/hook/install_finder.h"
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

}  // namespace tidegate::hook
