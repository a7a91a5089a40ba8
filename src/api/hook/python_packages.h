#pragma once

// What the arguments of Python's installers stand for.

#include "api/hook/install_finder.h"

namespace tidegate::hook {

/// Adds an argument of `pip install`, such as "pandas>=2" or ".[dev]".
Status AddRequirement(InstallFinder& finder, const Word& word);
/// The same, but also as uvx and Poetry write it: "ruff@latest", "ruff@0.4.1", "flask@^3.0".
Status AddToolRequirement(InstallFinder& finder, const Word& word);
Status AddRequirementsFile(InstallFinder& finder, const Word& path);
/// Adds the [build-system] requirements of the project in `folder`, which an installer fetches and
/// runs in order to install it.
Status AddBuildRequirements(InstallFinder& finder, const Path& folder);
/// Adds the project around the current folder, by `lockfile` if it has that.
Status AddPythonProject(InstallFinder& finder, std::string_view lockfile,
                        const pypi::Selection& selection);

}  // namespace tidegate::hook
