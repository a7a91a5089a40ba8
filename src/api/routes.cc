#include "api/mirror/routes.h"

#include "api/mcp/transports.h"
#include "api/route.h"
#include "api/v1/json_routes.h"
#include "api/web/page_routes.h"

namespace tidegate::api {

std::vector<Route> AllRoutes() {
  std::vector<Route> routes = JsonRoutes();
  AddMirrorRoutes(routes);
  routes.push_back(mcp::HttpRoute());
  AddPageRoutes(routes);
  return routes;
}

}  // namespace tidegate::api
