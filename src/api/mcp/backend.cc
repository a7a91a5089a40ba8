#include "api/mcp/backend.h"

#include "api/client/remote_workflow.h"
#include "api/v1/operations.h"

namespace tidegate::mcp {
namespace {

Result<JsonDocument> Parsed(Result<api::Document> answer) {
  const api::Document document = TRY(std::move(answer));
  JsonDocument json = TRY(JsonDocument::Parse(document.json));
  if (document.status < 400) return json;
  return Error(Code::kUnavailable, "{}", json["detail"].Text()).Hint(json["next_step"].Text());
}

}  // namespace

Backend Backend::For(api::Service& service, const api::Caller& caller) {
  const auto posting = [&](auto* operation) {
    return [&service, caller, operation](const Json& body) -> Result<JsonDocument> {
      const JsonDocument request = TRY(JsonDocument::Parse(body.Compact()));
      return Parsed(operation(service, caller, request.root()));
    };
  };
  return {posting(api::VetPackages), posting(api::Install),
          [&service, caller](std::string_view id, std::int64_t wait_seconds) {
            return Parsed(api::GetBuild(service, caller, id, wait_seconds));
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
