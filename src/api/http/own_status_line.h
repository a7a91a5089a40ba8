#pragma once

#include "api/http/message.h"

struct MHD_Connection;

namespace tidegate::api {

/// Writes a response that has a `reason_phrase`, which libmicrohttpd has no way to send. The caller
/// must then have the connection closed. A client that does not read loses the answer.
void SendWithOwnStatusLine(MHD_Connection* connection, const Request& request,
                           const Response& response);

}  // namespace tidegate::api
