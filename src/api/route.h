#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "api/http/message.h"

namespace tidegate::api {

class Service;

/// Runs on the connection's own thread, so it may block. An error is sent as a problem.
using Handler = std::function<Result<Response>(Service&, const Request&)>;

/// As a body limit: the policy's server.max_body_mib.
inline constexpr std::uint64_t kProjectBody = UINT64_MAX;

struct Route {
  /// The parameters, if `path` fits the pattern.
  std::optional<Fields> Match(std::string_view path) const;

  std::string_view method;
  /// `{name}` matches one segment that is not empty, and a final `{name...}` all that is left.
  std::string_view pattern;
  Permission permission;
  std::uint64_t max_body_bytes = 0;
  Handler handler;
};

/// Status 401, with the ways to send a token.
Response Unauthorized(std::string_view detail);
/// The refusal, if the caller lacks the permission.
std::optional<Response> Forbid(const Caller& caller, Permission permission);

}  // namespace tidegate::api
