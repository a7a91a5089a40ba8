#pragma once

// bun.lock always records a hoisted layout, in which a package finds one peer for all dependants.
// Bun's isolated linker gives it the peer of each.

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Lays out the same releases again if some package would not share a peer with its dependant.
Status SharePeersWithDependants(LockTree& tree);

}  // namespace tidegate::npm
