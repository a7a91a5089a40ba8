#pragma once

// pnpm, yarn and bun copy a "file:" folder or an injected member into node_modules. A link serves
// better, since it shows edits and keeps source out of the image. But Node looks for a linked
// folder's dependencies from the folder itself, so a link stands in only where it finds the same.

#include <string>
#include <string_view>
#include <vector>

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Whether these tools copy the folder that a spec names, and do not link it.
bool AsksForCopy(std::string_view spec);

std::vector<std::string> PeersIn(const Manifest& manifest);

/// Adds the folders whose links would not share a peer with some dependant. Returns whether any is
/// new, in which case the tree must be laid out again.
bool AddFoldersToCopy(const LockTree& tree, PathSet& copied);

}  // namespace tidegate::npm
