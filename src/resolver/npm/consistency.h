#pragma once

#include <map>
#include <string>
#include <vector>

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// An override that names no versions, such as a patch, may have brought in any.
bool OverrideAdmits(const LockTree& tree, std::string_view name, std::string_view version);

/// Whether the edge leads to a package or folder with a version that it asks for, or that an
/// override gives. A release must also have the name that is asked for.
bool HoldsWhatIsAsked(const LockTree& tree, const Edge& edge);

/// Whether the edge leads to the right package at a version that `dependant` does not ask for, and
/// the lockfile's tool installs that as it is.
bool IsOutOfRange(const LockTree& tree, const LockEntry& dependant, const Edge& edge);
/// By the path of what they lead to, such edges from `paths`, as "a@1.0.0 needs b@^2".
std::multimap<std::string, std::string> FindOutOfRange(const LockTree& tree, const PathSet& paths);

/// Describes each other dependency of `paths` that the tree lacks, or holds at a version that was
/// not asked for. Peers are not checked, since npm itself can be told to ignore them.
std::vector<std::string> FindUnmetDependencies(const LockTree& tree, const PathSet& paths);

}  // namespace tidegate::npm
