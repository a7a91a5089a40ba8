#pragma once

#include <string>
#include <vector>

#include "ecosystems/npm/scripts.h"

namespace tidegate::npm {

/// A package from a repository has yet to be built, as it would be before it is published. This
/// runs each one's `prepare` script in a microVM, with its development dependencies, which pass the
/// gate like any others. Call before its install scripts run. Any failure goes into `report`.
void PrepareRepositories(const ScriptPhase& phase, Installation& installation, Report& report);

/// The releases that have such a script, and will go without it.
std::vector<std::string> UnpreparedRepositories(const Context& context, const AdmittedSet& admitted,
                                                const LockTree& tree, Installation& installation,
                                                bool skips_all);

}  // namespace tidegate::npm
