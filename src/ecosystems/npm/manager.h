#pragma once

#include <string_view>
#include <vector>

#include "ecosystems/manager.h"
#include "ecosystems/project.h"
#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// As ProjectPart::OfferManagers(), for a project whose lockfile has this format and text.
Result<std::vector<ManagerOffer>> OfferManagers(ProjectWork& work, const ProjectFiles& files,
                                                LockFormat format, std::string_view lockfile,
                                                const Target& target, const ManagerPins& pins);

/// The plugin by which Yarn 2 and later find the image's packages.
std::string_view YarnLinkerProgram();

}  // namespace tidegate::npm
