#include "api/builds/jobs.h"

#include <algorithm>

#include "api/builds/workers.h"
#include "api/settings.h"
#include "core/random.h"

namespace tidegate::api {
namespace {

/// How often a waiting caller looks for another process's result.
constexpr std::chrono::milliseconds kAwaitPause(200);

Json DocumentOf(const JobRecord& job) {
  Json document = Json::Object({{"id", job.id},
                                {"state", NameOf(job.state)},
                                {"attempts", job.attempts},
                                {"created_at", FormatTimestamp(job.created_at)}});
  if (job.details.empty()) return document;
  if (const Result<JsonDocument> details = JsonDocument::Parse(job.details)) {
    for (const auto& [key, value] : details->root().Members()) document.Add(key, Json(value));
  }
  return document;
}

JobStatus StatusOf(JobRecord job) {
  if (job.state == JobState::kRunning && job.details.empty()) job.details = JobProgress().Members();
  return {HasEnded(job.state), DocumentOf(job)};
}

}  // namespace

Jobs::Jobs(Service& service)
    : service_(service),
      store_(service.job_store()),
      table_(store_.ledger()),
      name_(RandomHex(12)),
      workers_(service, store_, name_, [this] { WakeWaiters(); }) {}

void Jobs::Resume() {
  const std::int64_t count = worker_count_.value_or(service_.Current().settings->build_workers);
  shares_queue_ = true;
  if (count > 0) workers_.TakeFromQueue(count);
}

Result<std::optional<std::string>> Jobs::Submit(const Caller& caller,
                                                const std::string& stored_request) {
  const Snapshot snapshot = service_.Current();
  const NewJob new_job{.id = RandomHex(20),
                       .caller = caller.name,
                       .request = stored_request,
                       .rules = fmt::format("{} {}", name_, snapshot.revision),
                       .most_for_caller = snapshot.settings->max_queued_builds};
  std::optional<std::string> id;
  // Together, so that no server takes a job that must run here.
  TRY(store_.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    id = TRY(table_.Submit(new_job));
    return id && !shares_queue_ ? workers_.Start(*id) : Ok{};
  }));
  workers_.Wake();
  return id;
}

void Jobs::WakeWaiters() {
  const std::scoped_lock lock(mutex_);
  ++endings_;
  changed_.notify_all();
}

Result<JobStatus> Jobs::Await(std::string_view id, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::unique_lock lock(mutex_);
  while (true) {
    const std::uint64_t seen_endings = endings_;
    const bool is_last_look = is_closed_ || std::chrono::steady_clock::now() >= deadline;
    lock.unlock();
    Result<JobRecord> job = table_.Find(id);
    // The wait outlasts a restart of the database.
    if (is_last_look || job.FailedWith(Code::kNotFound) || (job && HasEnded(job->state)))
      return StatusOf(TRY(std::move(job)));
    lock.lock();
    changed_.wait_for(lock, kAwaitPause, [&] { return is_closed_ || endings_ != seen_endings; });
  }
}

Result<Json> Jobs::List() const {
  Json list = Json::Array();
  for (const JobRecord& record : TRY(table_.Latest())) list.Push(DocumentOf(record));
  return list;
}

std::string Jobs::Metrics() const {
  const Result<std::vector<JobRecord>> jobs = table_.Unfinished();
  if (!jobs) return {};
  std::string text = "# TYPE tidegate_builds gauge\n";
  for (const JobState state : {JobState::kQueued, JobState::kRunning}) {
    text += fmt::format("tidegate_builds{{state=\"{}\"}} {}\n", NameOf(state),
                        std::ranges::count(*jobs, state, &JobRecord::state));
  }
  return text;
}

void Jobs::Close() {
  workers_.Close();
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

}  // namespace tidegate::api
