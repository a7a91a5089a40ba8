#pragma once

#include <string>
#include <vector>

#include "core/timestamp.h"
#include "store/database.h"

namespace tidegate::api {

struct JobRecord {
  bool HasEnded() const { return state != "queued" && state != "running"; }

  std::string id;
  /// All who asked for it; the first started it.
  std::vector<std::string> callers;
  std::string state = "queued";
  std::int64_t attempts = 0;
  Timestamp created_at = 0;
  /// JobOutcome::members, once it has ended.
  std::string outcome;
};

/// Jobs in the ledger. Every change is durable.
class JobTable {
 public:
  explicit JobTable(Database& ledger) : ledger_(ledger) {}

  /// Also forgets jobs that ended over a week ago.
  Status Add(const JobRecord& job, std::string_view order) const;
  /// Drops the order of a job that has ended.
  Status Update(const JobRecord& job) const;

  Result<JobRecord> Find(std::string_view id) const;
  Result<std::string> OrderOf(std::string_view id) const;
  /// Oldest first.
  Result<std::vector<JobRecord>> Unfinished() const;
  /// Newest first, without their outcomes.
  Result<std::vector<JobRecord>> Latest() const;

 private:
  Result<std::vector<JobRecord>> Select(std::string_view rest,
                                        const SqlParameters& parameters = {}) const;
  Database& ledger_;
};

}  // namespace tidegate::api
