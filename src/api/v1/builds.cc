#include <chrono>
#include <cstdint>

#include "api/builds/job_request.h"
#include "api/builds/jobs.h"
#include "api/route.h"
#include "api/v1/handlers.h"
#include "core/text.h"
#include "store/image_states.h"
#include "workflow/recipe.h"

namespace tidegate::api {
namespace {

Result<Response> AwaitJob(Service& service, std::string_view id, std::chrono::seconds patience) {
  const JobStatus status = TRY(Jobs::Of(service).Await(id, patience));
  return Response{.status = status.has_ended ? 200 : 202, .body = status.document.Compact()};
}

Response WorthRetrying(Response refusal) {
  refusal.headers.emplace_back("Retry-After", "5");
  return refusal;
}

Response TooManyBuilds(const Caller& caller) {
  return WorthRetrying(
      Problem(429, caller.name + " has as many builds under way as server.max_queued_builds allows",
              "wait for one to end"));
}

Result<Response> SubmitJob(Service& service, const Caller& caller, JobRequest::Kind kind,
                           JsonView body) {
  JobRequest request = TRY(JobRequest::Read(kind, body));
  if (auto refusal = Forbid(caller, Permission::kTag); refusal && !request.tags.empty())
    return *std::move(refusal);
  if (!request.base_image.empty()) {
    const Snapshot snapshot = service.Current();
    const Store& store = snapshot.context->store;
    // By its digest from here on, since a tag may move while the job waits.
    const ImageRecord base = TRY(FindImage(store, request.base_image));
    const Result<std::string> owner =
        Recipe::FindOwner(store, base, request.base_image, caller.name);
    if (!owner) return Problem(409, owner.error().message(), owner.error().hint());
    request.base_image = base.digest.ToString();
    request.recipe_owner = *owner;
  }
  const std::optional<std::string> id = TRY(Jobs::Of(service).Submit(caller, request.Stored()));
  if (id) return AwaitJob(service, *id, std::chrono::seconds(request.wait_seconds));
  return TooManyBuilds(caller);
}

}  // namespace

Result<Response> Install(Service& service, const Caller& caller, JsonView body) {
  return SubmitJob(service, caller, JobRequest::Kind::kInstall, body);
}

Result<Response> StartBuild(Service& service, const Caller& caller, JsonView body) {
  return SubmitJob(service, caller, JobRequest::Kind::kBuild, body);
}

Result<std::optional<Response>> BringBack(Service& service, const Caller& caller,
                                          const Digest& image) {
  constexpr std::chrono::seconds kRebuildPatience(20);
  const ImageStates states(service.job_store().ledger());
  if (!TRY(states.FindEvicted(image))) return std::nullopt;
  const std::string what = image.ToString() + " was evicted to keep the home within its budget";
  if (auto refusal = Forbid(caller, Permission::kBuild)) return refusal;
  const JobRequest request{.kind = JobRequest::Kind::kInstall, .base_image = image.ToString()};
  const std::optional<std::string> id = TRY(Jobs::Of(service).Submit(caller, request.Stored()));
  if (!id) return TooManyBuilds(caller);
  const bool has_ended = TRY(Jobs::Of(service).Await(*id, kRebuildPatience)).has_ended;
  if (!TRY(states.FindEvicted(image))) return std::nullopt;
  if (has_ended)
    return Problem(410, what + ", and could not be built again", "/v1/builds/" + *id + " says why");
  return WorthRetrying(
      Problem(503, what + ", and is being built again", "ask again, or follow /v1/builds/" + *id));
}

Result<Response> SendBuild(Service& service, const Request& request) {
  const std::string_view wait = request.Query("wait_seconds");
  const std::uint64_t seconds = wait.empty() ? 0 : ParseUnsigned(wait).value_or(UINT64_MAX);
  if (seconds > kLongestWaitSeconds) {
    return Error(Code::kBadInput, "wait_seconds must be a whole number from 0 to {}",
                 kLongestWaitSeconds);
  }
  return AwaitJob(service, request.Parameter("id"), std::chrono::seconds(seconds));
}

Result<Response> SendBuilds(Service& service, const Request& /*request*/) {
  const Json builds = TRY(Jobs::Of(service).List());
  return Response{.body = Json::Object({{"builds", builds}}).Compact()};
}

}  // namespace tidegate::api
