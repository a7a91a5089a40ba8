#pragma once

// An image holds less than npm, pnpm, yarn or bun would install from the same lockfile, and takes
// it from the approved registry whatever the lockfile's URLs say. `vet` also answers for those
// tools, which install entries that nothing needs and follow the URLs.

#include "ecosystems/npm/tree_check.h"
#include "resolver/npm/lockfiles/project.h"

namespace tidegate::npm {

/// Judges a locked project as CheckTree() does, and then all else that its lockfile's own tool
/// could install, on any platform.
CheckedTree CheckAllThatToolInstalls(Context& context, Project& project, const Target& target,
                                     Omit omit, Report& report);

}  // namespace tidegate::npm
