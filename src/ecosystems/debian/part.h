#pragma once

#include "ecosystems/plugin.h"
#include "resolver/debian/spec.h"

namespace tidegate::debian {

/// For `specs`, which `work.settings` must list. Null if there are none.
std::unique_ptr<ProjectPart> MakePart(ProjectWork& work, std::vector<Spec> specs);

}  // namespace tidegate::debian
