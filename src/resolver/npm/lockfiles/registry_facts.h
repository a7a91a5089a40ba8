#pragma once

// Where a lockfile and the registry both describe a release, and where only the registry does.

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Corrects what the lockfile says of the release at `path` by what was `published`. Edges that
/// another tool added or removed on the project's orders stay as they are.
void AdoptPublished(LockTree& tree, const std::string& path, const Manifest& published);

/// Lays out again a tree that has kept its graph, so that each release shares its dependant's
/// peers.
Status LayOutWithPeers(LockTree& tree, const std::vector<const Manifest*>& published);

/// Whether an entry may be for another platform although the lockfile does not say so.
bool MayBeForAnotherPlatform(const LockTree& tree, const LockEntry& entry);

}  // namespace tidegate::npm
