#pragma once

#include "gate/project_limits.h"
#include "resolver/npm/manager_settings.h"

namespace tidegate::npm {

/// Notes the scopes to which a project gives registries of their own.
Status AddProjectScopes(const ProjectFiles& files, const ManagerSettings& settings,
                        ProjectLimits& limits);

}  // namespace tidegate::npm
