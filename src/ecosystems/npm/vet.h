#pragma once

#include "ecosystems/npm/specs.h"
#include "ecosystems/plugin.h"

namespace tidegate::npm {

/// As Plugin::VetSpecs(). They are resolved together, as a build would, or else each by itself.
Status VetSpecs(ProjectWork& work, const std::vector<PackageSpec>& specs);
/// As Plugin::VetNames().
Status VetNames(Context& context, const ProjectLocation& location, Report& report);

}  // namespace tidegate::npm
