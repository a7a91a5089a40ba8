#pragma once

#include "core/pypi/requirement.h"
#include "ecosystems/plugin.h"

namespace tidegate::pypi {

/// As Plugin::Lock() and Plugin::Add().
Result<bool> PlanLock(ProjectWork& plan, const ProjectLocation& location,
                      const LockRequest& request, bool is_alone, ProjectEdits& edits);
Status PlanAddition(ProjectWork& plan, const ProjectFiles& files,
                    const std::vector<Requirement>& requirements, const Section& section,
                    ProjectEdits& edits);

}  // namespace tidegate::pypi
