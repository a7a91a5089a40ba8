#pragma once

#include "core/target.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/selection.h"

namespace tidegate::npm {

bool IsOmitted(const LockEntry& entry, Omit omit);

/// The entries that `npm ci` would install on `target`. An optional package that does not fit the
/// target, or that is among `failed`, goes; so do its dependants up to the optional edge, and all
/// that only they needed. A required package stays even if it does not fit.
PathSet SelectEntries(const LockTree& tree, const Target& target, Omit omit,
                      const PathSet& failed = {});

}  // namespace tidegate::npm
