#pragma once

#include <vector>

#include "api/route.h"

namespace tidegate::api {

/// /pypi/, for stock clients.
void AddPypiRoutes(std::vector<Route>& routes);

}  // namespace tidegate::api
