#pragma once

#include <vector>

#include "api/route.h"

namespace tidegate::api {

/// The web page at "/", and its files. All that it shows, it then asks of /v1 with a token.
void AddPageRoutes(std::vector<Route>& routes);

}  // namespace tidegate::api
