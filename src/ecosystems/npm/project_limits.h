#pragma once

#include <string_view>

#include "gate/project_limits.h"
#include "resolver/npm/manager_settings.h"

namespace tidegate::npm {

/// Adds the install scripts that the project forbids, or that `versions` of its package manager do
/// by default, and the age that it wants of releases. `ignored` gains the settings that cannot be
/// read.
Status AddProjectLimits(const ProjectFiles& files, const ManagerSettings& settings,
                        std::string_view versions, ProjectLimits& limits,
                        std::vector<std::string>& ignored);

}  // namespace tidegate::npm
