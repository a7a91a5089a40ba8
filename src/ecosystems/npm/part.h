#pragma once

#include "ecosystems/npm/specs.h"
#include "ecosystems/plugin.h"

namespace tidegate::npm {

/// Whether the location stands for npm, and has a package.json or a lockfile.
bool HasProject(const ProjectLocation& location);
/// The lockfile that the user named; empty if it is to be found.
std::string LockfileNamed(const ProjectLocation& location);

/// As Plugin::Load() and Plugin::MakeUp().
Plugin::Part LoadPart(ProjectWork& work, const ProjectLocation& location,
                      const tidegate::PackageSource& source);
Plugin::Part MakeUpPart(ProjectWork& work, std::vector<PackageSpec> specs);

}  // namespace tidegate::npm
