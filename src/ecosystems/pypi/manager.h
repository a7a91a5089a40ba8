#pragma once

#include <string_view>
#include <vector>

#include "ecosystems/manager.h"
#include "ecosystems/project.h"

namespace tidegate::pypi {

/// As ProjectPart::OfferManagers(), for a project of these files whose lockfile has that name.
std::vector<ManagerOffer> OfferManagers(ProjectWork& work, const FileTexts& files,
                                        std::string_view lockfile, const Target& target,
                                        const ManagerPins& pins);

}  // namespace tidegate::pypi
