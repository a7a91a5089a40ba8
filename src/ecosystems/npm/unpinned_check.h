#pragma once

#include <map>

#include "pipeline/context.h"
#include "resolver/npm/selection.h"

namespace tidegate::npm {

using PublishedDependencies = std::map<Release, Dependencies>;

struct UnpinnedOptions {
  const PublishedDependencies& published;
  const Target& target;
  Omit omit;
  bool installs_peers = true;
};

/// A lockfile can give an entry a dependency and pin nothing for it, and its tool then resolves
/// that one afresh. Judges what it would get, with all that comes along.
void CheckUnpinned(Context& context, const LockTree& locked, const UnpinnedOptions& options,
                   Report& report);

}  // namespace tidegate::npm
