#pragma once

// Each tool has its own way to say which patch is for which package:
//
//   pnpm, bun      "patchedDependencies" maps "name@versions" to a file
//   yarn berry     an entry of the lockfile names its files
//   patch-package  a file's name gives the package's place in node_modules

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

bool IsPatchFileName(std::string_view path);

/// The folder that a package.json has patch-package read on install; nothing if it does not run it.
std::optional<std::string> PatchPackageFolder(JsonView manifest);

/// A lockfile's copy of "patchedDependencies".
std::vector<Patch> RecordedPatches(JsonView table, LockFormat format);

/// Replaces the patches that `tree` has recorded by all that the project has, and reads them. Notes
/// in `tree` where the two differ.
Status LoadPatches(const ProjectFiles& files, LockTree& tree);

/// By the path of an entry, in the order in which they are applied. They point into the tree.
using PatchPlan = std::map<std::string, std::vector<const Patch*>>;
/// Call once the layout is final. Fails for a patch that has no package to go to.
Result<PatchPlan> PlanPatches(const LockTree& tree);

}  // namespace tidegate::npm
