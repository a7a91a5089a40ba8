#pragma once

#include "ecosystems/npm/resolution.h"
#include "ecosystems/plugin.h"

namespace tidegate::npm {

/// As Plugin::Lock() and Plugin::Add().
Status PlanPackageLock(ProjectWork& work, const ProjectFiles& files, ResolveOptions options,
                       ProjectEdits& edits);
Status PlanAddition(ProjectWork& work, const ProjectFiles& files,
                    const std::vector<PackageSpec>& specs, const std::string& section,
                    ProjectEdits& edits);

}  // namespace tidegate::npm
