#pragma once

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Works out each entry's dev, optional and peer flags from the edges that lead to it. An entry is
/// "dev" if every way from the project to it takes a development dependency, and so on.
void ComputeGroups(LockTree& tree);

}  // namespace tidegate::npm
