#pragma once

// MCP's JSON-RPC, in both its eras: revisions up to 2025-11-25 open with `initialize`, and from
// 2026-07-28 on each request names its own.

#include <string>

#include "api/mcp/tools.h"
#include "api/route.h"

namespace tidegate::mcp {

inline constexpr std::uint64_t kMostMessageBytes = 1 << 20;

/// What HTTP repeats of a message. Each is empty if it was not sent.
struct MirroredHeaders {
  std::string_view version;
  std::string_view method;
  std::string_view name;
};

struct Reply {
  int http_status = 200;
  /// On one line. Empty for a message that gets no answer.
  std::string json;
};

class Session {
 public:
  explicit Session(const Backend& backend) : backend_(backend) {}

  /// `headers` is null on stdio. HTTP keeps no session, so there a handshake is taken as done.
  Reply Handle(std::string_view text, const MirroredHeaders* headers = nullptr);

 private:
  Reply Dispatch(JsonView message, bool is_stateless);

  const Backend& backend_;
  bool has_shaken_hands_ = false;
  std::string client_name_;
};

/// Answers one message a line, in order, until the input ends.
Status ServeLines(const Backend& backend, int input_fd, int output_fd);

/// POST /mcp. The server has checked Origin and the token, and each tool checks the caller's role.
api::Route HttpRoute();

}  // namespace tidegate::mcp
