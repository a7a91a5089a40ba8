#pragma once

#include <functional>
#include <map>
#include <string>

#include "ecosystems/npm/archive.h"
#include "resolver/selection.h"

namespace tidegate::npm {

/// By path, the releases whose archives the gate allows to be fetched, given what is unneeded so
/// far and so vouches for nothing.
using AllowedReleases =
    std::function<std::map<std::string, ArchiveToRead>(const PathSet& unneeded)>;

/// Gives those of `selected` that nothing needs, and takes the edges that lead to them out of
/// `tree`. Where only the lockfile says that a package needs an entry, or has it in a shrinkwrap,
/// that package's archive decides. So an ordinary lockfile has no archive opened.
PathSet SettleEdges(Context& context, LockTree& tree, const PathSet& selected, Omit omit,
                    const AllowedReleases& allowed, Report& report);

}  // namespace tidegate::npm
