#include "api/mcp/transports.h"

#include "api/mcp/session.h"
#include "core/file.h"
#include "core/text.h"

namespace tidegate::mcp {

Status ServeLines(const Backend& backend, int input_fd, int output_fd) {
  Session session(backend);
  std::string line;
  const auto answer_line = [&]() -> Status {
    const std::string message = std::exchange(line, {});
    if (Trim(message).empty()) return Ok{};
    const Reply reply = session.Handle(message);
    return reply.json.empty() ? Ok{} : WriteAll(output_fd, reply.json + "\n");
  };
  TRY(ReadToEnd(input_fd, [&](std::string_view piece) -> Status {
    while (!piece.empty()) {
      const auto [part, rest] = Cut(piece, "\n");
      // Of a line that is too long, enough is kept to have it refused.
      if (line.size() <= kMostMessageBytes) line += part;
      if (part.size() < piece.size()) TRY(answer_line());
      piece = rest;
    }
    return Ok{};
  }));
  return answer_line();
}

api::Route HttpRoute() {
  const auto handle = [](api::Service& service,
                         const api::Request& request) -> Result<api::Response> {
    const Backend backend = Backend::For(service, request.caller);
    const MirroredHeaders headers{request.Header("mcp-protocol-version"),
                                  request.Header("mcp-method"), request.Header("mcp-name")};
    Reply reply = Session(backend).Handle(request.body, &headers);
    return api::Response{.status = reply.http_status, .body = std::move(reply.json)};
  };
  return {"POST", "/mcp", api::Permission::kVet, kMostMessageBytes, handle};
}

}  // namespace tidegate::mcp
