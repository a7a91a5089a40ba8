#pragma once

#include "api/mcp/backend.h"
#include "api/route.h"

namespace tidegate::mcp {

/// Answers one message a line, in order, until the input ends.
Status ServeLines(const Backend& backend, int input_fd, int output_fd);

/// POST /mcp. The server has checked Origin and the token, and each tool checks the caller's role.
api::Route HttpRoute();

}  // namespace tidegate::mcp
