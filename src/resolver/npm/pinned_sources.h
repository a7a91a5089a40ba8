#pragma once

#include <optional>

#include "gate/pinned_source.h"
#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Nothing unless the entry is from a repository and has a commit, or from a URL and has a hash.
std::optional<PinnedSource> PinnedSourceOf(const LockEntry& entry);

/// Takes the whole commit from a dependant's spec where the lockfile has only its start, as bun's
/// does.
void CompleteCommits(LockTree& tree);

/// Those of `paths` that have a pinned source, although their dependants all ask for a release.
PathSet FindUnaskedSources(const LockTree& tree, const PathSet& paths);

}  // namespace tidegate::npm
