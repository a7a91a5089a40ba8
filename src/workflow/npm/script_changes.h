#pragma once

#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"

namespace tidegate::npm {

/// Applies what a script changed, by paths relative to the project, in the package at `path` and in
/// the `granted` places. Returns the paths of the links that were dropped.
std::vector<std::string> ApplyScriptChanges(const std::vector<Change>& changes,
                                            const std::string& path,
                                            const std::vector<std::string>& granted,
                                            FileTree& project);

}  // namespace tidegate::npm
