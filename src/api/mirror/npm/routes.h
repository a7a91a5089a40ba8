#pragma once

#include <vector>

#include "api/route.h"

namespace tidegate::api {

/// /npm/, for stock clients.
void AddNpmRoutes(std::vector<Route>& routes);

}  // namespace tidegate::api
