#include "api/builds/job_table.h"

#include <algorithm>
#include <array>

#include "core/digest.h"
#include "core/text.h"
#include "store/reviews.h"

namespace tidegate::api {
namespace {

constexpr auto kJobStateNames =
    std::to_array<std::string_view>({"queued", "running", "built", "refused", "review", "failed"});

Error NoSuchJob(std::string_view id) {
  return Error(Code::kNotFound, "there is no build '{:.100}'", id)
      .Hint("builds are kept for a week; ask for it again");
}

}  // namespace

std::string_view NameOf(JobState state) {
  return kJobStateNames.at(static_cast<std::size_t>(state));
}

JobState JobStateNamed(std::string_view name) {
  const auto* found = std::ranges::find(kJobStateNames, name);
  if (found == kJobStateNames.end()) return JobState::kFailed;
  return static_cast<JobState>(found - kJobStateNames.begin());
}

Result<std::optional<std::string>> JobTable::JoinIdentical(const NewJob& new_job,
                                                           std::string_view request_digest) const {
  std::vector<JobRecord> identical =
      TRY(Select("'' FROM queue JOIN jobs ON id = job "
                 "WHERE order_digest = ? AND (state = 'queued' OR rules = ?) LIMIT 1",
                 {request_digest, new_job.rules}));
  if (identical.empty()) return std::nullopt;
  JobRecord& job = identical.front();
  if (std::ranges::count(job.callers, new_job.caller) == 0) {
    job.callers.push_back(new_job.caller);
    TRY(ledger_.Execute("UPDATE jobs SET caller = ? WHERE id = ?",
                        {Join(job.callers, "\n"), job.id}));
  }
  return job.id;
}

Result<std::optional<std::string>> JobTable::Submit(const NewJob& new_job) const {
  const std::string request_digest = Digest::Of(new_job.request).Hex();
  std::optional<std::string> id;
  TRY(ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    id = TRY(JoinIdentical(new_job, request_digest));
    if (id) return Ok{};
    const auto is_its_own = [&](const JobRecord& job) {
      return job.callers.front() == new_job.caller;
    };
    const std::vector<JobRecord> unfinished = TRY(Unfinished());
    if (std::ranges::count_if(unfinished, is_its_own) >= new_job.most_for_caller) return Ok{};

    id = new_job.id;
    TRY(ledger_.Execute("DELETE FROM jobs WHERE created_at < ? AND request = ''",
                        {Now() - (7 * kSecondsPerDay)}));
    TRY(ledger_.Execute(
        "INSERT INTO jobs SELECT ?, ?, ?, 'queued', 0, ?, '', coalesce(max(number), 0) + 1 "
        "FROM jobs",
        {new_job.id, new_job.caller, new_job.request, Now()}));
    return ledger_.Execute(
        "INSERT INTO queue SELECT id, number, ?, ?, '', 0, '' FROM jobs WHERE id = ?",
        {request_digest, new_job.rules, new_job.id});
  }));
  return id;
}

Result<std::optional<std::string>> JobTable::NextToRun(std::string_view spared_prefix) const {
  const std::vector<Row> rows = TRY(ledger_.Query(
      fmt::format("SELECT job FROM queue WHERE lease = '' OR "
                  "(leased_until < {} AND lease NOT LIKE ? || '%') ORDER BY number LIMIT 1",
                  ledger_.ClockSql()),
      {spared_prefix}));
  if (rows.empty()) return std::nullopt;
  return rows.front().Text(0);
}

Result<std::optional<Lease>> JobTable::Claim(const std::string& id, const std::string& token,
                                             std::int64_t seconds) const {
  std::optional<Lease> lease;
  TRY(ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    const std::vector<Row> claimed = TRY(ledger_.Query(
        fmt::format("UPDATE queue SET lease = ?, leased_until = {0} + ?, progress = '' "
                    "WHERE job = ? AND leased_until < {0} RETURNING job",
                    ledger_.ClockSql()),
        {token, seconds, id}));
    if (claimed.empty()) return Ok{};
    JobRecord job = TRY(Find(id));
    const bool is_spent = job.attempts >= kMostAttempts;
    job.attempts += is_spent ? 0 : 1;
    job.state = JobState::kRunning;
    const std::vector<Row> request =
        TRY(ledger_.Query("SELECT request FROM jobs WHERE id = ?", {id}));
    lease = Lease{token, job, request.front().Text(0), is_spent};
    return ledger_.Execute("UPDATE jobs SET state = ?, attempts = ? WHERE id = ?",
                           {NameOf(job.state), job.attempts, id});
  }));
  return lease;
}

Status JobTable::Renew(const Lease& lease, std::int64_t seconds, std::string_view progress) const {
  return ledger_.Execute(
      fmt::format(
          "UPDATE queue SET leased_until = {} + ?, progress = ? WHERE job = ? AND lease = ?",
          ledger_.ClockSql()),
      {seconds, progress, lease.job.id, lease.token});
}

Result<bool> JobTable::IsHeld(const Lease& lease) const {
  return !TRY(ledger_.Query("SELECT 1 FROM queue WHERE job = ? AND lease = ?",
                            {lease.job.id, lease.token}))
              .empty();
}

Status JobTable::CheckHeld(const Lease& lease) const {
  if (TRY(IsHeld(lease))) return Ok{};
  return Error(Code::kSystem, "another worker has taken over build {}", lease.job.id);
}

Result<std::optional<JobRecord>> JobTable::Finish(const Lease& lease,
                                                  const JobOutcome& outcome) const {
  std::optional<JobRecord> ended;
  TRY(ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    Result<JobRecord> found = Find(lease.job.id);
    if (found.FailedWith(Code::kNotFound)) return Ok{};
    JobRecord job = TRY(std::move(found));
    if (!TRY(IsHeld(lease))) {
      // An earlier call may have committed without hearing so.
      if (HasEnded(job.state) && job.attempts == lease.job.attempts &&
          job.details == outcome.members)
        ended = job;
      return Ok{};
    }
    for (const std::string& review : outcome.reviews) {
      for (const std::string& caller : job.callers)
        TRY(ReviewRequests(ledger_).Add(review, caller));
    }
    job.state = outcome.state;
    job.details = outcome.members;
    ended = job;
    TRY(ledger_.Execute("DELETE FROM queue WHERE job = ?", {job.id}));
    return ledger_.Execute("UPDATE jobs SET state = ?, outcome = ?, request = '' WHERE id = ?",
                           {NameOf(job.state), job.details, job.id});
  }));
  return ended;
}

Status JobTable::Release(const Lease& lease) const {
  return ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    if (!TRY(IsHeld(lease))) return Ok{};
    TRY(Revoke(lease.token));
    return ledger_.Execute("UPDATE jobs SET state = 'queued', attempts = attempts - ? WHERE id = ?",
                           {std::int64_t{lease.is_spent ? 0 : 1}, lease.job.id});
  });
}

Status JobTable::Revoke(std::string_view token) const {
  return ledger_.Transaction(Durability::kCache, [&] {
    return ledger_.Execute(
        "UPDATE queue SET lease = '', leased_until = 0, progress = '' WHERE lease = ?", {token});
  });
}

Result<std::vector<JobRecord>> JobTable::Select(std::string_view rest,
                                                const SqlParameters& parameters) const {
  std::vector<JobRecord> jobs;
  for (const Row& row : TRY(ledger_.Query(
           fmt::format("SELECT id, caller, state, attempts, created_at, {}", rest), parameters))) {
    const std::vector<std::string_view> callers = Split(row.Text(1), "\n");
    jobs.push_back({row.Text(0),
                    {callers.begin(), callers.end()},
                    JobStateNamed(row.Text(2)),
                    row.Integer(3),
                    row.Integer(4),
                    row.Text(5)});
  }
  return jobs;
}

Result<JobRecord> JobTable::Find(std::string_view id) const {
  std::vector<JobRecord> jobs = TRY(Select(
      "coalesce(progress, outcome) FROM jobs LEFT JOIN queue ON job = id WHERE id = ?", {id}));
  if (jobs.empty()) return NoSuchJob(id);
  return std::move(jobs.front());
}

Result<std::vector<JobRecord>> JobTable::Unfinished() const {
  return Select("'' FROM jobs WHERE state IN ('queued', 'running') ORDER BY number");
}

Result<std::vector<JobRecord>> JobTable::Latest() const {
  return Select("'' FROM jobs ORDER BY number DESC LIMIT 100");
}

}  // namespace tidegate::api
