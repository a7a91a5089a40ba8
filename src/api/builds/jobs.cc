#include "api/builds/jobs.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "api/builds/fulfilment.h"
#include "api/builds/job_progress.h"
#include "api/monitor.h"
#include "api/random_id.h"
#include "api/settings.h"
#include "store/database.h"
#include "store/review_requests.h"
#include "workflow/record.h"

namespace tidegate::api {
namespace {

/// A build that kills the server must not do so for ever.
constexpr std::int64_t kMostAttempts = 3;

Json DocumentOf(const JobRecord& job) {
  Json document = Json::Object({{"id", job.id},
                                {"state", job.state},
                                {"attempts", job.attempts},
                                {"created_at", FormatTimestamp(job.created_at)}});
  if (job.outcome.empty()) return document;
  if (const Result<JsonDocument> outcome = JsonDocument::Parse(job.outcome)) {
    for (const auto& [key, value] : outcome->root().Members()) document.Add(key, Json(value));
  }
  return document;
}

}  // namespace

struct Jobs::Job {
  Job(JobRecord its_record, Digest its_order, UniqueFd its_claim)
      : record(std::move(its_record)), order(std::move(its_order)), claim(std::move(its_claim)) {}

  JobRecord record;
  Digest order;
  UniqueFd claim;
  /// Of the snapshot when it began to run.
  std::uint64_t revision = 0;
  JobProgress progress;
};

Jobs::~Jobs() {
  Close();
}

Result<UniqueFd> Jobs::Claim(const std::string& id) const {
  const Path path = ClaimFile(id);
  TRY(MakeDirectories(path.parent_path()));
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file) return Error::FromErrno("create " + path.string());
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) file.Close();
  return file;
}

void Jobs::Enqueue(JobRecord record, const Digest& order, UniqueFd claim) {
  record.state = "queued";
  active_.push_back(std::make_shared<Job>(std::move(record), order, std::move(claim)));
  if (std::cmp_less(workers_.size(), service_.Current().settings->build_workers))
    workers_.emplace_back([this] { Work(); });
  changed_.notify_all();
}

Status Jobs::Resume() {
  const std::scoped_lock lock(mutex_);
  for (const JobRecord& listed : TRY(table_.Unfinished())) {
    UniqueFd claim = TRY(Claim(listed.id));
    // Its owner may have ended it since it was listed.
    JobRecord record = TRY(table_.Find(listed.id));
    if (!claim || record.HasEnded()) continue;
    Enqueue(std::move(record), Digest::Of(TRY(table_.OrderOf(listed.id))), std::move(claim));
  }
  return Ok{};
}

Result<std::optional<std::string>> Jobs::Submit(const Caller& caller,
                                                const std::string& stored_order) {
  const Digest order = Digest::Of(stored_order);
  const std::scoped_lock lock(mutex_);
  const Snapshot snapshot = service_.Current();
  std::int64_t its_own = 0;
  for (const std::shared_ptr<Job>& job : active_) {
    JobRecord& record = job->record;
    its_own += record.callers.front() == caller.name ? 1 : 0;
    // One that began before a decision would answer by the old rules.
    if (job->order != order || (record.state == "running" && job->revision != snapshot.revision))
      continue;
    if (std::ranges::count(record.callers, caller.name) == 0) {
      record.callers.push_back(caller.name);
      TRY(table_.Update(record));
    }
    return record.id;
  }
  if (its_own >= snapshot.settings->max_queued_builds) return std::nullopt;
  const JobRecord record{.id = TRY(RandomHex(20)), .callers = {caller.name}, .created_at = Now()};
  UniqueFd claim = TRY(Claim(record.id));
  TRY(table_.Add(record, stored_order));
  Enqueue(record, order, std::move(claim));
  return record.id;
}

std::shared_ptr<Jobs::Job> Jobs::NextToRun() const {
  const auto next =
      std::ranges::find_if(active_, [](auto& job) { return job->record.state == "queued"; });
  return next == active_.end() ? nullptr : *next;
}

std::size_t Jobs::CountIn(std::string_view state) const {
  return std::ranges::count_if(active_, [&](auto& job) { return job->record.state == state; });
}

void Jobs::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_closed_ || NextToRun(); });
    if (is_closed_) return;
    const std::shared_ptr<Job> job = NextToRun();
    JobRecord& record = job->record;
    const auto start = [&]() -> Result<std::string> {
      if (record.attempts >= kMostAttempts) {
        return Error(Code::kSystem, "the server died {} times during this build", record.attempts)
            .Hint("the operator should look at the server's log and memory");
      }
      ++record.attempts;
      record.state = "running";
      job->revision = service_.Current().revision;
      TRY(table_.Update(record));
      return table_.OrderOf(record.id);
    };
    const Result<std::string> order = start();
    const ActingFor acting(record.callers.front());
    lock.unlock();
    JobOutcome outcome =
        order ? Fulfil(service_, *order, job->progress) : JobOutcome::Failed(order.error());
    lock.lock();
    service_.monitor().SetHealth("builds", Finish(*job, std::move(outcome)));
    active_.remove(job);
    changed_.notify_all();
  }
}

Status Jobs::Finish(Job& job, JobOutcome outcome) {
  JobRecord& record = job.record;
  record.state = std::move(outcome.state);
  record.outcome = std::move(outcome.members);
  service_.monitor().Tell(
      "build",
      Json::Object({{"id", record.id}, {"state", record.state}, {"callers", record.callers}}));
  service_.monitor().Increment(fmt::format(R"(builds_total{{state="{}"}})", record.state));
  TRY(store_.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    for (const ReviewKey& review : outcome.reviews) {
      for (const std::string& caller : record.callers)
        TRY(ReviewRequests(store_.ledger()).Add(review, caller));
    }
    return table_.Update(record);
  }));
  unlink(ClaimFile(record.id).c_str());
  return Ok{};
}

Result<JobStatus> Jobs::Await(std::string_view id, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(active_, [&](auto& job) { return job->record.id == id; });
  if (found != active_.end()) {
    // A copy, since it leaves the list during the wait.
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
    const std::shared_ptr<Job> job = *found;
    changed_.wait_until(lock, deadline, [&] { return is_closed_ || job->record.HasEnded(); });
    JobStatus status{job->record.HasEnded(), DocumentOf(job->record)};
    if (job->record.state == "running") job->progress.AddTo(status.document);
    return status;
  }
  // It has ended, or another process has it.
  while (true) {
    const JobRecord record = TRY(table_.Find(id));
    if (record.HasEnded() || is_closed_ || std::chrono::steady_clock::now() >= deadline)
      return JobStatus{record.HasEnded(), DocumentOf(record)};
    changed_.wait_for(lock, std::chrono::milliseconds(250));
  }
}

Result<Json> Jobs::List() const {
  Json list = Json::Array();
  for (const JobRecord& record : TRY(table_.Latest())) list.Push(DocumentOf(record));
  return list;
}

std::string Jobs::Metrics() {
  const std::scoped_lock lock(mutex_);
  return fmt::format(
      "# TYPE tidegate_builds gauge\ntidegate_builds{{state=\"queued\"}} "
      "{}\ntidegate_builds{{state=\"running\"}} {}\n",
      CountIn("queued"), CountIn("running"));
}

void Jobs::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

void Jobs::Drain(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return CountIn("running") == 0; });
  for (const std::shared_ptr<Job>& job : active_) {
    if (job->record.state != "running") continue;
    --job->record.attempts;
    std::ignore = table_.Update(job->record);
  }
}

}  // namespace tidegate::api
