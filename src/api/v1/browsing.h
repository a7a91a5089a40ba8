#pragma once

// The routes that only read, for reviewers and their web page. The router checks permission.

#include "api/http/message.h"
#include "api/service.h"

namespace tidegate::api {

Result<Response> SendGraph(Service& service, const Request& request);
Result<Response> SendSbom(Service& service, const Request& request);
Result<Response> SendDiff(Service& service, const Request& request);

Result<Response> SendPackage(Service& service, const Request& request);
Result<Response> SendHolders(Service& service, const Request& request);

Result<Response> SendLog(Service& service, const Request& request);

}  // namespace tidegate::api
