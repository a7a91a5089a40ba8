#include "api/builds/workers.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "api/builds/build_job.h"
#include "api/builds/job_table.h"
#include "api/monitor.h"
#include "api/settings.h"
#include "core/random.h"
#include "store/home_folder.h"

namespace tidegate::api {
namespace {

// A process locks a file named for each lease that it holds. Another in the same home can then tell
// at once that it has died, and need not wait for the lease to expire.

/// Call it before claiming. Closing the descriptor gives the lease up as dead.
Result<UniqueFd> LockLeaseFile(const Path& home, const std::string& token) {
  const Path path = home / "jobs" / token;
  TRY(MakeDirectories(path.parent_path()));
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file || TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)) != 0)
    return Error::FromErrno("lock " + path.string());
  return file;
}

/// For a lease that the ledger is known not to hold.
void RemoveLeaseFile(const Path& home, const std::string& token) {
  unlink((home / "jobs" / token).c_str());
}

Status RevokeLeasesOfTheDead(const Path& home, const JobTable& table) {
  for (const Path& path : TRY(ListOwnEntries(home / "jobs"))) {
    const Result<UniqueFd> file = OpenFile(path);
    if (!file || flock(file->get(), LOCK_EX | LOCK_NB) != 0) continue;
    TRY(table.Revoke(path.filename().string()));
    unlink(path.c_str());
  }
  return Ok{};
}

using SteadyClock = std::chrono::steady_clock;

/// Between looks at the queue, reports of progress, and tries to reach the ledger.
constexpr std::chrono::milliseconds kWorkerPause(250);
/// A build that the ledger's absence cut short is run again, but not for ever.
constexpr int kMostReruns = 5;

}  // namespace

struct Workers::Run {
  Run(Lease its_lease, UniqueFd its_file)
      : lease(std::move(its_lease)), file(std::move(its_file)) {}

  const Lease lease;
  UniqueFd file;
  JobProgress progress;
  /// Guarded by the mutex.
  bool has_ended = false;
  /// These two are the heartbeat's.
  std::string reported;
  SteadyClock::time_point renewed_at = SteadyClock::now();
  std::jthread thread;
};

Workers::Workers(Service& service, const Store& store, std::string name,
                 std::function<void()> on_end)
    : service_(service),
      home_(store.home()),
      table_(store.ledger()),
      name_(std::move(name)),
      lease_seconds_(service.Current().settings->lease_seconds),
      on_end_(std::move(on_end)) {
  heart_.emplace(kWorkerPause, [this] { Beat(); });
}

Workers::~Workers() {
  Close();
  if (dispatcher_.joinable()) dispatcher_.join();
  for (const std::shared_ptr<Run>& run : Running()) run->thread.join();
  heart_.reset();
}

void Workers::TakeFromQueue(std::int64_t count) {
  dispatcher_ = std::jthread([this, count] { Dispatch(static_cast<std::size_t>(count)); });
}

void Workers::Wake() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  changed_.notify_all();
}

std::vector<std::shared_ptr<Workers::Run>> Workers::Running() {
  const std::scoped_lock lock(mutex_);
  runs_.remove_if([](const std::shared_ptr<Run>& run) { return run->has_ended; });
  return {runs_.begin(), runs_.end()};
}

void Workers::Dispatch(std::size_t count) {
  bool was_cut_off = false;
  std::unique_lock lock(mutex_);
  while (!is_closed_) {
    has_news_ = false;
    lock.unlock();
    // After an outage every lease has expired, so their holders first get the time to renew them.
    const Status status = was_cut_off ? CheckQueue() : FillUpTo(count);
    service_.monitor().SetHealth("queue", status);
    const bool is_recovering = std::exchange(was_cut_off, !status) || !status;
    lock.lock();
    changed_.wait_for(lock, kWorkerPause * (is_recovering ? 4 : 1),
                      [&] { return is_closed_ || (has_news_ && !is_recovering); });
  }
}

Status Workers::CheckQueue() const {
  TRY(table_.NextToRun(name_));
  return Ok{};
}

Status Workers::FillUpTo(std::size_t count) {
  TRY(RevokeLeasesOfTheDead(home_, table_));
  while (!is_closed_ && Running().size() < count) {
    const std::optional<std::string> id = TRY(table_.NextToRun(name_));
    if (!id) break;
    TRY(Start(*id));
  }
  return Ok{};
}

Status Workers::Start(const std::string& id) {
  const std::string token = name_ + RandomHex(12);
  // If the claim fails it may yet have been committed, so the file is left to be found dead.
  UniqueFd file = TRY(LockLeaseFile(home_, token));
  std::optional<Lease> lease = TRY(table_.Claim(id, token, lease_seconds_));
  if (!lease) {
    RemoveLeaseFile(home_, token);
    return Ok{};
  }
  const auto run = std::make_shared<Run>(*std::move(lease), std::move(file));
  const std::scoped_lock lock(mutex_);
  run->thread = std::jthread([this, its_run = run.get()] { Work(*its_run); });
  runs_.push_back(run);
  return Ok{};
}

void Workers::Work(Run& run) {
  if (const std::optional<JobOutcome> outcome = OutcomeOf(run)) Record(run, *outcome);
  run.file.Close();
  on_end_();

  const std::scoped_lock lock(mutex_);
  run.has_ended = true;
  has_news_ = true;
  changed_.notify_all();
}

bool Workers::PauseBeforeRetrying() {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, kWorkerPause, [&] { return is_closed_.load(); });
}

std::optional<JobOutcome> Workers::OutcomeOf(Run& run) {
  if (run.lease.is_spent) {
    return FailedOutcome(
        Error(Code::kSystem, "the server died {} times during this build", run.lease.job.attempts)
            .Hint("the operator should look at the server's log and memory"));
  }
  for (int reruns = 0;; ++reruns) {
    Result<JobOutcome> outcome = RunBuildJob(service_, run.lease, run.progress);
    if (outcome) return *std::move(outcome);
    if (reruns == kMostReruns) return FailedOutcome(std::move(outcome).error());
    run.progress.Note("Waiting for the ledger, to start again");
    for (bool is_back = false; !is_back; is_back = static_cast<bool>(CheckQueue())) {
      if (!PauseBeforeRetrying()) return std::nullopt;
    }
  }
}

void Workers::Record(const Run& run, const JobOutcome& outcome) {
  Monitor& monitor = service_.monitor();
  Result<std::optional<JobRecord>> recorded = table_.Finish(run.lease, outcome);
  while (!recorded) {
    monitor.SetHealth("builds", recorded.error());
    if (!PauseBeforeRetrying()) return;
    recorded = table_.Finish(run.lease, outcome);
  }
  monitor.SetHealth("builds", Ok{});
  RemoveLeaseFile(home_, run.lease.token);
  const std::optional<JobRecord>& job = *recorded;
  if (!job) return monitor.Tell("lease-lost", Json::Object({{"id", run.lease.job.id}}));
  const std::string_view state = NameOf(job->state);
  monitor.Tell("build",
               Json::Object({{"id", job->id}, {"state", state}, {"callers", job->callers}}));
  monitor.Increment(fmt::format(R"(builds_total{{state="{}"}})", state));
}

void Workers::Beat() {
  const auto period = std::chrono::milliseconds(lease_seconds_ * 1000 / 4);
  for (const std::shared_ptr<Run>& run : Running()) {
    std::string progress = run->progress.Members();
    const SteadyClock::time_point now = SteadyClock::now();
    if (progress == run->reported && now < run->renewed_at + period) continue;
    // The queue's own polling reports a ledger that cannot be reached.
    if (!table_.Renew(run->lease, lease_seconds_, progress)) return;
    run->reported = std::move(progress);
    run->renewed_at = now;
  }
}

void Workers::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

void Workers::Drain(SteadyClock::time_point deadline) {
  {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [&] {
      return std::ranges::all_of(runs_, [](auto& run) { return run->has_ended; });
    });
  }
  for (const std::shared_ptr<Run>& run : Running()) std::ignore = table_.Release(run->lease);
}

}  // namespace tidegate::api
