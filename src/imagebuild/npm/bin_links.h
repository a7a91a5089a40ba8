#pragma once

#include "imagebuild/npm/node_modules.h"

namespace tidegate::npm {

/// Links each package's commands into the .bin folder beside it, and makes their files executable.
Status LinkBins(const NodeModules::Packages& packages, FileTree& project);

}  // namespace tidegate::npm
