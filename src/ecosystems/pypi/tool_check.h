#pragma once

// An image takes the packages for its own Python, from the approved index whatever a lockfile's
// URLs say. `vet` also answers for uv, pip, Poetry and Pipenv, which run on any Python and follow
// the URLs.

#include "ecosystems/pypi/work.h"

namespace tidegate::pypi {

/// Judges a project as CheckProject() does, and then all else that its lockfile's own tool could
/// install for the same selection. `project` was loaded from `source`.
Result<PackageSet> CheckAllThatToolInstalls(Work& work, const PythonProject& project,
                                            const tidegate::PackageSource& source);

}  // namespace tidegate::pypi
