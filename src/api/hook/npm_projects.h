#pragma once

// What JavaScript's installers take from the folder that they run in.

#include "api/hook/install_finder.h"

namespace tidegate::hook {

/// Adds an argument of `npm install`, such as "express@4" or "../lib".
Status AddNpmPackage(InstallFinder& finder, const Word& word);
/// Adds the project around the current folder, by the lockfile of `installer` if it has one.
Status AddNpmProject(InstallFinder& finder, std::string_view installer);
/// Adds the newest releases that package.json allows: of `names`, or with none of all it lists.
Status AddNpmUpdates(InstallFinder& finder, const std::vector<Word>& names);
/// Whether `npx` finds this command without fetching anything.
bool IsInstalledCommand(const InstallFinder& finder, const std::string& command);

}  // namespace tidegate::hook
