#pragma once

#include "runtime/base/project_runtime.h"

namespace tidegate::npm {

/// Fails if the runtime has no Node. Notes, with the line that would mend it, that .nvmrc,
/// .node-version or package.json's engines ask for another; npm only warns of that too.
Status CheckNodeFits(const ProjectFiles& files, const ProjectRuntime& runtime, Report& report);

}  // namespace tidegate::npm
