#pragma once

#include <vector>

#include "api/route.h"

namespace tidegate::api {

/// Those that openapi.json describes.
std::vector<Route> JsonRoutes();

}  // namespace tidegate::api
