#include "api/route.h"
#include "api/v1/json_routes.h"

namespace tidegate::api {

std::vector<Route> AllRoutes() {
  std::vector<Route> routes = JsonRoutes();

  // The mirror.

  // MCP.

  return routes;
}

}  // namespace tidegate::api
