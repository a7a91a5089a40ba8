#include <mutex>
#include <unordered_map>

#include "api/builds/order.h"
#include "api/builds/sent_project.h"
#include "api/v1/documents.h"
#include "core/limits.h"
#include "gate/report_json.h"
#include "workflow/exit_status.h"
#include "workflow/record.h"
#include "workflow/vet.h"

namespace tidegate::api {
namespace {

struct VetAnswer {
  std::string json;
  /// What to log each time that it is given.
  SharedBytes event;
};

/// The answers of one generation, by request.
class VetAnswers {
 public:
  std::shared_ptr<const VetAnswer> Find(std::uint64_t generation, const std::string& request) {
    const std::scoped_lock lock(mutex_);
    const auto found = answers_.find(request);
    return generation == generation_ && found != answers_.end() ? found->second : nullptr;
  }

  void Keep(std::uint64_t generation, std::string request, VetAnswer answer) {
    const std::scoped_lock lock(mutex_);
    if (generation < generation_) return;
    if (std::exchange(generation_, generation) != generation || size_bytes_ > kMostBytes) {
      answers_.clear();
      size_bytes_ = 0;
    }
    size_bytes_ += request.size() + answer.json.size() + answer.event.view().size();
    answers_.emplace(std::move(request), std::make_shared<const VetAnswer>(std::move(answer)));
  }

 private:
  static constexpr std::size_t kMostBytes = 64 * limits::kMiB;
  std::mutex mutex_;
  std::uint64_t generation_ = 0;
  std::size_t size_bytes_ = 0;
  std::unordered_map<std::string, std::shared_ptr<const VetAnswer>> answers_;
};

Document VerdictDocument(const Report& report) {
  if (ExitStatusOf(report) == 2) return ProblemDocument(Problem(report.error().value()));
  return {200, ToJson(report).Compact()};
}

Result<Document> VetSentProject(Service& service, const Order& order, bool may_build) {
  Progress silence;
  // A context of its own, since the project's tidegate.toml may tighten the policy.
  const std::unique_ptr<Context> context = TRY(service.PrivateContext(silence));
  const auto project = TRY(SentProject::Write(context->store, order.files));
  const Document document = VerdictDocument(
      Vet(*context, {order.SourceIn(project->folder()), order.names_only, order.omit, may_build}));
  return Document{document.status, project->WithoutFolder(document.json)};
}

}  // namespace

Result<Document> VetPackages(Service& service, const Caller& caller, JsonView body) {
  if (auto refusal = Unless(caller, Permission::kVet)) return *std::move(refusal);
  const Snapshot snapshot = service.Current();
  if (snapshot.failure) return *snapshot.failure;
  auto& answers = service.Shared<VetAnswers>();
  const bool may_build = caller.May(Permission::kBuild);
  std::string request =
      body["files"] || !body.IsObject() ? "" : fmt::format("{} {}", may_build, body.Dump());
  if (const auto known = answers.Find(snapshot.generation, request)) {
    TRY(service.Log(caller, known->event));
    return Document{200, known->json};
  }

  const Order order = TRY(Order::Read(Order::Kind::kVet, body));
  const ActingFor acting(caller.name);
  if (!order.files.empty()) return VetSentProject(service, order, may_build);
  Report report =
      Vet(*snapshot.context, {order.SourceIn({}), order.names_only, order.omit, may_build});
  Document document = VerdictDocument(report);
  // A failure to check may pass at any moment.
  if (!request.empty() && !report.error() && report.Count(Verdict::kError) == 0) {
    Json event =
        DescribeVerdict(*snapshot.context, {order.names_only ? "vet --names-only" : "vet"}, report);
    answers.Keep(snapshot.generation, std::move(request),
                 {document.json, SharedBytes(event.Add("event", "verdict").Compact())});
  }
  return document;
}

}  // namespace tidegate::api
