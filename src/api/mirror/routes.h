#pragma once

#include <vector>

#include "api/route.h"

namespace tidegate::api {

/// /npm/ and /pypi/, for stock clients.
void AddMirrorRoutes(std::vector<Route>& routes);

}  // namespace tidegate::api
