#pragma once

// What a project and its packages ask of Node.

#include <vector>

#include "ecosystems/project.h"
#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Has the runtime choose by the project's own files, so that versions are resolved for that Node.
Status ChooseNode(ProjectWork& work, const ProjectFiles& files);
/// Chooses again, by the `engines` of the packages in `tree` too. The registry is asked for those
/// that a lockfile does not record.
Status ChooseNode(ProjectWork& work, const ProjectFiles& files, const LockTree& tree);

/// Warns if the Node that was chosen does not suit the project or `packages`.
Status CheckNodeFits(ProjectWork& work, const ProjectFiles& files,
                     const std::vector<const Manifest*>& packages);
/// The same by what the lockfile records.
Status CheckNodeFits(ProjectWork& work, const ProjectFiles& files, const LockTree& tree);

}  // namespace tidegate::npm
