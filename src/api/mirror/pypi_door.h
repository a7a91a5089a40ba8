#pragma once

#include "api/mirror/answers.h"

namespace tidegate::api {

/// Takes the route's parameter "path": simple/NAME/, files/NAME/FILE or files/NAME/FILE.metadata.
Result<Response> GetFromPypi(Service& service, const Request& request);

}  // namespace tidegate::api
