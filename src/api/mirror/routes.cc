#include "api/mirror/routes.h"

#include "api/mirror/npm_door.h"
#include "api/mirror/pypi_door.h"

namespace tidegate::api {

void AddMirrorRoutes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/npm/{path...}", Permission::kVet, 0, GetFromNpm});
  routes.push_back({"POST", "/npm/{path...}", Permission::kVet, limits::kManifestBytes, PostToNpm});
  routes.push_back({"GET", "/pypi/{path...}", Permission::kVet, 0, GetFromPypi});
}

}  // namespace tidegate::api
