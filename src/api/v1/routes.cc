#include "api/v1/routes.h"

#include "api/builds/jobs.h"
#include "api/monitor.h"
#include "api/v1/handlers.h"
#include "core/embedded.h"
#include "core/limits.h"

namespace tidegate::api {
namespace {

Handler Posting(Result<Response> (*operation)(Service&, const Caller&, JsonView)) {
  return [operation](Service& service, const Request& request) -> Result<Response> {
    const JsonDocument body = TRY(JsonDocument::Parse(request.body)
                                      .As(Code::kBadInput)
                                      .While("the body")
                                      .Hint("send a JSON object, as /v1/openapi.json describes"));
    return operation(service, request.caller, body.root());
  };
}

Result<Response> SendHealth(Service& service, const Request& request) {
  return Response{.body =
                      service.monitor().Health(request.caller.May(Permission::kRead)).Compact()};
}

Result<Response> SendMetrics(Service& service, const Request& /*request*/) {
  return Response{200, "text/plain; version=0.0.4",
                  service.monitor().Metrics() + Jobs::Of(service).Metrics()};
}

Result<Response> SendIdentity(Service& /*service*/, const Request& request) {
  const Caller& caller = request.caller;
  return Response{.body = Json::Object({{"name", caller.name},
                                        {"role", RoleName(caller.role)},
                                        {"may_review", caller.May(Permission::kReview)}})
                              .Compact()};
}

Result<Response> ReloadPolicy(Service& service, const Request& request) {
  service.Reload(true);
  return SendHealth(service, request);
}

}  // namespace

std::vector<Route> JsonRoutes() {
  const auto send_openapi = [document = EMBEDDED_FILE(openapi_json)](
                                Service& /*service*/,
                                const Request& /*request*/) -> Result<Response> {
    return Response{.body = std::string(document)};
  };
  using enum Permission;
  return {
      {"GET", "/healthz", kVet, 0, SendHealth},
      {"GET", "/metrics", kRead, 0, SendMetrics},
      {"GET", "/v1/openapi.json", kVet, 0, send_openapi},
      {"POST", "/v1/vet", kVet, kProjectBody, Posting(VetPackages)},
      {"GET", "/v1/registries/{ecosystem}", kVet, 0, SendRegistries},
      {"POST", "/v1/install", kBuild, limits::kMiB, Posting(Install)},
      {"POST", "/v1/builds", kBuild, kProjectBody, Posting(StartBuild)},
      {"GET", "/v1/builds", kRead, 0, SendBuilds},
      {"GET", "/v1/builds/{id}", kRead, 0, SendBuild},
      {"GET", "/v1/images", kRead, 0, SendImages},
      {"GET", "/v1/images/{image}", kRead, 0, SendImage},
      {"GET", "/v1/images/{image}/blobs/{digest}", kRead, 0, SendBlob},
      {"GET", "/v1/images/{image}/graph", kRead, 0, SendGraph},
      {"GET", "/v1/images/{image}/sbom", kRead, 0, SendSbom},
      {"GET", "/v1/images/{image}/diff/{other}", kRead, 0, SendDiff},
      {"GET", "/v1/packages/{package}", kRead, 0, SendPackage},
      {"GET", "/v1/packages/{package}/images", kRead, 0, SendHolders},
      {"GET", "/v1/reviews", kRead, 0, SendReviews},
      {"GET", "/v1/reviews/decisions", kRead, 0, SendDecisions},
      {"POST", "/v1/reviews/approve", kReview, limits::kMiB, Posting(Approve)},
      {"POST", "/v1/reviews/reject", kReview, limits::kMiB, Posting(Reject)},
      {"POST", "/v1/reviews/revoke", kReview, limits::kMiB, Posting(RevokeDecisions)},
      {"POST", "/v1/reviews/skip", kReview, limits::kMiB, Posting(Skip)},
      {"POST", "/v1/reviews/pin", kReview, limits::kMiB, Posting(PinUrl)},
      {"POST", "/v1/reviews/set-aside", kReview, limits::kMiB, Posting(SetAdvisoriesAside)},
      {"GET", "/v1/log", kReview, 0, SendLog},
      {"GET", "/v1/whoami", kRead, 0, SendIdentity},
      {"POST", "/v1/reload", kAdmin, limits::kMiB, ReloadPolicy},
  };
}

}  // namespace tidegate::api
