#include "api/mcp/backend.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "api/access/admission.h"
#include "api/client/remote_workflow.h"
#include "api/v1/json_routes.h"

namespace tidegate::mcp {
namespace {

/// Goes by the JSON API's own routes, so that a tool needs the role that its route does.
Result<JsonDocument> CallRoute(api::Service& service, std::string_view pattern,
                               const api::Request& request) {
  static const std::vector<api::Route> routes = api::JsonRoutes();
  const auto route = std::ranges::find(routes, pattern, &api::Route::pattern);
  std::optional<api::Response> response = api::Forbid(request.caller, route->permission);
  if (!response) response = TRY(route->handler(service, request));
  JsonDocument json = TRY(JsonDocument::Parse(std::get<std::string>(response->body)));
  if (response->status < 400) return json;
  return Error(Code::kUnavailable, "{}", json["detail"].Text()).Hint(json["next_step"].Text());
}

}  // namespace

Backend Backend::For(api::Service& service, const api::Caller& caller) {
  const auto posting = [&](std::string_view pattern) {
    return [&service, caller, pattern](const Json& body) {
      return CallRoute(service, pattern, {.body = body.Compact(), .caller = caller});
    };
  };
  return {posting("/v1/vet"), posting("/v1/install"),
          [&service, caller](std::string_view id, std::int64_t wait_seconds) {
            return CallRoute(service, "/v1/builds/{id}",
                             {.query = {{"wait_seconds", std::to_string(wait_seconds)}},
                              .parameters = {{"id", std::string(id)}},
                              .caller = caller});
          }};
}

Backend Backend::For(const api::ServerClient& server) {
  return {[server](const Json& body) { return server.Post("v1/vet", body); },
          [server](const Json& body) { return server.Post("v1/install", body); },
          [server](std::string_view id, std::int64_t wait_seconds) -> Result<JsonDocument> {
            return server.Get(TRY(api::BuildPath(id, wait_seconds)));
          }};
}

}  // namespace tidegate::mcp
