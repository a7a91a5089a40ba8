#pragma once

#include "ecosystems/plugin.h"
#include "resolver/pypi/formats/python_project.h"

namespace tidegate::pypi {

/// As Plugin::Load() and Plugin::MakeUp().
Plugin::Part LoadPart(ProjectWork& work, const ProjectLocation& location,
                      const PackageSource& source);
Plugin::Part MakeUpPart(ProjectWork& work, std::vector<Requirement> requirements);

}  // namespace tidegate::pypi
