#include "api/route.h"

namespace tidegate::api {

std::vector<Route> AllRoutes() {
  std::vector<Route> routes;
  // The JSON API.

  // The mirror.

  // MCP.

  return routes;
}

}  // namespace tidegate::api
