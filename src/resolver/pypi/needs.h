#pragma once

#include "resolver/pypi/formats/reading.h"
#include "resolver/pypi/own_projects.h"

namespace tidegate::pypi {

/// Fills in what the manifests give for the selection: needs, constraints, members and the like.
Status SelectNeeds(const OwnProjects& own, formats::Reading& reading);

}  // namespace tidegate::pypi
