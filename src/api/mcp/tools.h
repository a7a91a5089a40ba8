#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "api/access/caller.h"
#include "api/client/server_client.h"
#include "api/mcp/summary.h"
#include "api/service.h"

namespace tidegate::mcp {

/// All that a tool can do, in the JSON API's terms. Deciding a review is not among it.
struct Backend {
  /// `service` must outlive it.
  static Backend For(api::Service& service, const api::Caller& caller);
  static Backend For(const api::ServerClient& server);

  std::function<Result<JsonDocument>(const Json& body)> vet;
  std::function<Result<JsonDocument>(const Json& body)> install;
  std::function<Result<JsonDocument>(std::string_view id, std::int64_t wait_seconds)> get_build;
  /// Whether it was chosen only because no option or variable named a server, a home or a policy.
  bool is_the_default_home = false;
};

/// For `tools/list`.
Json DescribeTools();
/// Nothing if there is no such tool. Wrong arguments give a summary, which a model can learn from.
std::optional<Summary> CallTool(const Backend& backend, std::string_view name, JsonView arguments);

}  // namespace tidegate::mcp
