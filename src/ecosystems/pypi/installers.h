#pragma once

#include "core/pypi/requirement.h"
#include "ecosystems/project.h"
#include "resolver/package_manager.h"

namespace tidegate::pypi {

/// Judges what pip, uv or Poetry would install for `source`, as Plugin::VetInstall(), and the
/// tools with which it would build the source archives among that.
Status CheckInstaller(ProjectWork& project, const PackageSource& source,
                      std::vector<Requirement> added, const PackageManager& installer);

}  // namespace tidegate::pypi
