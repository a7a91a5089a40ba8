#include "api/builds/build_job.h"

#include <exception>

#include "api/builds/job_request.h"
#include "core/json_writer.h"
#include "core/limits.h"
#include "gate/report_json.h"
#include "pipeline/record.h"
#include "workflow/rebuild.h"
#include "workflow/recipe.h"
#include "workflow/sent_project.h"

namespace tidegate::api {
namespace {

JobState StateAfter(const BuildOutcome& built) {
  if (built.image) return JobState::kBuilt;
  if (built.report.verdict() == Verdict::kDeny) return JobState::kRefused;
  return built.report.verdict() == Verdict::kReview ? JobState::kReview : JobState::kFailed;
}

JobOutcome Concluded(const BuildOutcome& built, Json members) {
  JobOutcome outcome{.state = StateAfter(built)};
  for (const WaitingReview& review : ReviewsAskedBy(built.report))
    outcome.reviews.push_back(review.key.Id());
  if (outcome.state == JobState::kReview) members.Add("reviews", outcome.reviews);
  Json report = ToJson(built.report.ForStoring());
  if (built.image) {
    members.Add("image", built.image->ToString());
    report.Add("image", built.image->ToString());
  }
  outcome.members = members.Add("exit_status", ExitStatusOf(built.report))
                        .Add("report", std::move(report))
                        .Compact();
  return outcome;
}

/// The sender needs the pins that the build made, to get the same image again.
Json NewPinsOf(const JobRequest& request, const SentProject& project) {
  const std::string name = (Path(request.project).parent_path() / "tidegate.lock").string();
  const Result<std::string> text = ReadFile(project.folder() / name, limits::kManifestBytes);
  const auto sent = request.files.find(name);
  if (!text || (sent != request.files.end() && sent->second == *text)) return Json::Object();
  return Json::Object({{"files", Json::Object({{name, *text}})}});
}

/// Those who joined the job sent the same request, so its recipe is theirs too.
Status ShareRecipe(const Store& store, const Lease& lease, const Digest& image) {
  const std::vector<std::string> callers = TRY(JobTable(store.ledger()).Find(lease.job.id)).callers;
  for (std::size_t i = 1; i < callers.size(); ++i)
    TRY(TRY(Recipe::Load(store, image, callers.front())).Save(store, image, callers[i]));
  return Ok{};
}

Result<JobOutcome> TryToBuild(const JobContext& job, const Lease& lease) try {
  Context& context = job.context;
  const JobRequest request = TRY(JobRequest::FromStored(lease.request));
  if (request.IsRebuild()) {
    BuildOutcome rebuilt = RebuildIfEvicted(context, TRY(Digest::Parse(request.base_image)));
    job.hold_to_review_quota(rebuilt.report);
    return Concluded(rebuilt, Json::Object());
  }
  std::optional<Recipe> base;
  if (!request.base_image.empty()) {
    const Digest image = TRY(Digest::Parse(request.base_image));
    base = TRY(Recipe::Load(context.store, image, request.recipe_owner));
  }
  const auto project = TRY(SentProject::Write(context.store, base ? base->files : request.files));
  BuildOutcome built = base ? Extend(context, *base, project->folder(), request.specs,
                                     request.selection.runtimes, request.tags)
                            : Build(context, {.source = request.SourceIn(project->folder()),
                                              .omit = request.omit,
                                              .run_scripts = request.run_scripts,
                                              .update_runtime = request.update_runtime,
                                              .tags = request.tags,
                                              .is_from_a_caller = true});
  job.hold_to_review_quota(built.report);
  if (built.image) TRY(ShareRecipe(context.store, lease, *built.image));
  JobOutcome outcome =
      Concluded(built, request.files.empty() ? Json::Object() : NewPinsOf(request, *project));
  outcome.members = project->WithoutFolder(outcome.members);
  return outcome;
} catch (const std::exception& exception) {
  return Error(Code::kSystem, "{}", exception.what());
}

}  // namespace

JobOutcome FailedOutcome(Error error) {
  BuildOutcome nothing;
  nothing.report.Fail(std::move(error));
  return Concluded(nothing, Json::Object());
}

Result<JobOutcome> RunBuildJob(Service& service, const Lease& lease, Progress& progress) {
  JobEnd end = RunJobProcess(
      service, lease.job.callers.front(), "build",
      Json::Object({{"id", lease.job.id}, {"token", lease.token}, {"request", lease.request}}),
      progress);
  if (end.has_crashed) return FailedOutcome(std::move(end.message).error());
  const JsonDocument message = TRY(std::move(end.message));
  const JsonView answer = message["answer"];
  return JobOutcome{JobStateNamed(answer["state"].Text()), answer["members"].Text(),
                    answer["reviews"].Strings()};
}

Result<Json> BuildInJobProcess(const JobContext& job, JsonView input) {
  const Lease lease{input["token"].Text(), {input["id"].Text()}, input["request"].Text()};
  Database& ledger = job.context.store.ledger();
  ledger.Fence([&ledger, lease] { return JobTable(ledger).CheckHeld(lease); });
  Result<JobOutcome> tried = TryToBuild(job, lease);
  const JobOutcome outcome = tried ? *std::move(tried) : FailedOutcome(std::move(tried).error());
  if (outcome.state != JobState::kBuilt && ledger.HasLostContact()) {
    return Error(Code::kSystem, "the connection to the ledger kept breaking during this build")
        .Hint("the operator should look at PostgreSQL's log");
  }
  return Json::Object({{"state", NameOf(outcome.state)},
                       {"members", outcome.members},
                       {"reviews", outcome.reviews}});
}

}  // namespace tidegate::api
