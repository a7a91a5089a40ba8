#pragma once

#include <string>

#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {

/// package-lock.json of version 3, spelled as npm spells it. `name` is the project's.
std::string WritePackageLock(Graph& tree, const std::string& name);

}  // namespace tidegate::npm
