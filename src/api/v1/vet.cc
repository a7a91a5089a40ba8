#include "workflow/vet.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <semaphore>
#include <string>

#include "api/builds/job_request.h"
#include "api/builds/load_queue.h"
#include "api/service.h"
#include "api/v1/handlers.h"
#include "core/limits.h"
#include "core/memory_cache.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "pipeline/record.h"
#include "workflow/sent_project.h"

namespace tidegate::api {
namespace {

struct VetAnswer {
  Result<std::string> json;
  /// What to log each time that it is given again.
  SharedBytes event;
};

struct VetAnswers : MemoryCache<VetAnswer> {
  VetAnswers() : MemoryCache(64 * limits::kMiB) {}
};

InstallVerdict VetAsRequested(Context& context, const JobRequest& request, bool may_build,
                              const Path& folder, LoadRunner load = {}) {
  const VetRequest vet{request.SourceIn(folder), request.names_only, request.omit, may_build,
                       std::move(load)};
  if (request.installer) return VetInstall(context, vet, *request.installer);
  return {Vet(context, vet)};
}

/// Bad input is a problem with the request, and no verdict.
Result<std::string> VerdictJson(const Report& report, const InstallAdvice& advice = {}) {
  if (ExitStatusOf(report) == 2) return report.error().value();
  Json json = ToJson(report);
  if (!advice.pins.empty()) json.Add("advice", ToJson(advice));
  return json.Compact();
}

/// Each such vet is a process, so a caller's further ones wait their turn.
class VetTurns {
 public:
  using Turn = std::shared_ptr<void>;
  Turn Take(const std::string& caller) {
    std::unique_lock lock(mutex_);
    Places& places = by_caller_.try_emplace(caller, kMostAtOnce).first->second;
    lock.unlock();
    places.acquire();
    return {nullptr, [&places](void* /*nothing*/) { places.release(); }};
  }

 private:
  static constexpr std::ptrdiff_t kMostAtOnce = 8;
  using Places = std::counting_semaphore<kMostAtOnce>;
  std::mutex mutex_;
  std::map<std::string, Places> by_caller_;
};

Result<Response> VetSentProject(Service& service, const Caller& caller, JsonView body) {
  TRY(JobRequest::Read(JobRequest::Kind::kVet, body));
  const VetTurns::Turn turn = service.Shared<VetTurns>().Take(caller.name);
  Progress silence;
  const Json job =
      Json::Object({{"body", body.Dump()}, {"may_build", caller.May(Permission::kBuild)}});
  const JsonDocument message =
      TRY(RunJobProcess(service, caller.name, "vet", job, silence).message);
  return Response{.body = message["answer"].Text()};
}

Keepable<VetAnswer> VetSentSpecs(Service& service, const Caller& caller, Context& context,
                                 JsonView body) {
  const Result<JobRequest> request = JobRequest::Read(JobRequest::Kind::kVet, body);
  if (!request) return {{request.error()}};
  const ActingFor acting(caller.name);
  const auto deadline = LoadQueue::Clock::now() + std::chrono::seconds(request->wait_seconds);
  const auto load = [&](const std::vector<Candidate>& due) {
    return LoadQueue::Of(service).Await(due, deadline);
  };
  Report report =
      VetAsRequested(context, *request, caller.May(Permission::kBuild), {}, load).report;
  const bool made_room = HoldToReviewQuota(service, caller.name, report);
  Result<std::string> json = VerdictJson(report);
  if (!json) return {{std::move(json)}};
  const SharedBytes event(
      DescribeVerdict(context, {request->names_only ? "vet --names-only" : "vet"}, report)
          .Add("event", "verdict")
          .Compact());
  // A failure to check may pass at any moment, and the note on making room is for this caller.
  const bool may_keep = !made_room && !report.error() && report.Count(Verdict::kError) == 0;
  const std::uint64_t weight_bytes = json->size() + event.view().size();
  return {{std::move(json), event}, weight_bytes, may_keep ? kSnapshotSeconds : 0};
}

}  // namespace

Result<Json> VetInJobProcess(const JobContext& job, JsonView input) {
  const JsonDocument body = TRY(JsonDocument::Parse(input["body"].Text()));
  const JobRequest request = TRY(JobRequest::Read(JobRequest::Kind::kVet, body.root()));
  const auto project = TRY(SentProject::Write(job.context.store, request.files));
  auto [report, advice] =
      VetAsRequested(job.context, request, input["may_build"].IsTrue(), project->folder());
  job.hold_to_review_quota(report);
  const Result<std::string> json = VerdictJson(report, advice);
  if (!json) return project->WithoutFolder(json.error());
  return Json(project->WithoutFolder(*json));
}

Result<Response> VetPackages(Service& service, const Caller& caller, JsonView body) {
  const Snapshot snapshot = service.Current();
  if (snapshot.failure) return *snapshot.failure;
  if (!body.IsObject() || body["files"] || body["installer"])
    return VetSentProject(service, caller, body);

  bool is_logged = false;
  const std::shared_ptr<const VetAnswer> answer = service.Shared<VetAnswers>().Get(
      fmt::format("{} {} {}", snapshot.generation, caller.May(Permission::kBuild), body.Dump()),
      [&] {
        is_logged = true;
        return VetSentSpecs(service, caller, *snapshot.context, body);
      });
  if (!is_logged) TRY(service.Log(caller, answer->event));
  if (!answer->json) return answer->json.error();
  return Response{.body = *answer->json};
}

Result<Response> SendRegistries(Service& service, const Request& request) {
  const Snapshot snapshot = service.Current();
  if (snapshot.failure) return *snapshot.failure;
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(request.Parameter("ecosystem"));
  if (!ecosystem || ecosystem->traits().is_system) {
    std::vector<std::string_view> names;
    std::ranges::transform(RegistryEcosystems(), std::back_inserter(names),
                           [](Ecosystem each) { return NameOf(each); });
    return Error(Code::kNotFound, "only {} have registries", Join(names, " and "));
  }
  return Response{
      .body = Json::Object({{"fingerprints", snapshot.context->ApprovedRegistries(*ecosystem)}})
                  .Compact()};
}

}  // namespace tidegate::api
