#include "api/builds/job_table.h"

#include "core/text.h"
#include "store/database.h"

namespace tidegate::api {
namespace {

Error NoSuchJob(std::string_view id) {
  return Error(Code::kNotFound, "there is no build '{:.100}'", id)
      .Hint("builds are kept for a week; ask for it again");
}

}  // namespace

Status JobTable::Add(const JobRecord& job, std::string_view order) const {
  return ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    TRY(ledger_.Execute("DELETE FROM jobs WHERE request = '' AND created_at < ?",
                        {job.created_at - (7 * kSecondsPerDay)}));
    return ledger_.Execute(
        "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, '')",
        {job.id, Join(job.callers, "\n"), order, job.state, job.attempts, job.created_at});
  });
}

Status JobTable::Update(const JobRecord& job) const {
  return ledger_.Transaction(Durability::kDurable, [&] {
    return ledger_.Execute(
        "UPDATE jobs SET caller = ?, state = ?, attempts = ?, outcome = ?, "
        "request = CASE WHEN ? THEN '' ELSE request END WHERE id = ?",
        {Join(job.callers, "\n"), job.state, job.attempts, job.outcome,
         std::int64_t{job.HasEnded() ? 1 : 0}, job.id});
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
                    row.Text(2),
                    row.Integer(3),
                    row.Integer(4),
                    row.Text(5)});
  }
  return jobs;
}

Result<JobRecord> JobTable::Find(std::string_view id) const {
  std::vector<JobRecord> jobs = TRY(Select("outcome FROM jobs WHERE id = ?", {id}));
  if (jobs.empty()) return NoSuchJob(id);
  return std::move(jobs.front());
}

Result<std::string> JobTable::OrderOf(std::string_view id) const {
  const std::vector<Row> rows = TRY(ledger_.Query("SELECT request FROM jobs WHERE id = ?", {id}));
  if (rows.empty()) return NoSuchJob(id);
  return rows.front().Text(0);
}

Result<std::vector<JobRecord>> JobTable::Unfinished() const {
  return Select("'' FROM jobs WHERE state IN ('queued', 'running') ORDER BY rowid");
}

Result<std::vector<JobRecord>> JobTable::Latest() const {
  return Select("'' FROM jobs ORDER BY rowid DESC LIMIT 100");
}

}  // namespace tidegate::api
