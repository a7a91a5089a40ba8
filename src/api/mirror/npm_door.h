#pragma once

#include "api/mirror/answers.h"

namespace tidegate::api {

/// Both take the route's parameter "path". Neither passes a request on to the registry.
Result<Response> GetFromNpm(Service& service, const Request& request);
Result<Response> PostToNpm(Service& service, const Request& request);

}  // namespace tidegate::api
