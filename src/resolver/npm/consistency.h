#pragma once

#include <string>
#include <vector>

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// An override that names no versions, such as a patch, may have brought in any.
bool OverrideAdmits(const LockTree& tree, std::string_view name, std::string_view version);

/// Describes each dependency of `paths` that the tree lacks, or holds at a version that was not
/// asked for. Peers are not checked, since npm itself can be told to ignore them.
std::vector<std::string> FindUnmetDependencies(const LockTree& tree, const PathSet& paths);

/// The entries that nothing leads to. Those that a package's own shrinkwrap brings do not count.
PathSet FindOrphans(const LockTree& tree);

}  // namespace tidegate::npm
