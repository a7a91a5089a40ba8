#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/timestamp.h"
#include "store/database.h"

namespace tidegate::api {

enum class JobState : std::uint8_t { kQueued, kRunning, kBuilt, kRefused, kReview, kFailed };

constexpr bool HasEnded(JobState state) {
  return state != JobState::kQueued && state != JobState::kRunning;
}

/// As the ledger and the API spell it.
std::string_view NameOf(JobState state);
/// An unknown name reads as kFailed, so that nobody waits for that job or takes it for built.
JobState JobStateNamed(std::string_view name);

/// A build that kills its process must not do so for ever.
inline constexpr std::int64_t kMostAttempts = 3;

struct JobRecord {
  std::string id;
  /// All who asked for it; the first started it.
  std::vector<std::string> callers;
  JobState state = JobState::kQueued;
  std::int64_t attempts = 0;
  Timestamp created_at = 0;
  /// A JSON object, or nothing: JobOutcome::members once it has ended, and its progress till then.
  std::string details;
};

struct JobOutcome {
  JobState state = JobState::kFailed;
  /// A JSON object: the members that a Build document gains when it ends.
  std::string members;
  /// The ids of those that it waits on.
  std::vector<std::string> reviews;
};

struct NewJob {
  /// For the job, if it is a new one.
  std::string id;
  std::string caller;
  std::string_view request;
  /// Names the policy, feeds and decisions in force. A job that began under others would answer by
  /// the old rules, so it is not joined.
  std::string rules;
  std::int64_t most_for_caller = 0;
};

/// The right to run a job and give its result. It may be taken over once it has expired, and from
/// then on its token is refused, however sure its holder is.
struct Lease {
  std::string token;
  JobRecord job;
  std::string request;
  /// The job has had all its attempts, and must be failed.
  bool is_spent = false;
};

/// Jobs in the ledger, for any number of processes. Leases expire by the database's clock.
class JobTable {
 public:
  explicit JobTable(Database& ledger) : ledger_(ledger) {}

  /// The id of an identical job that has not ended, or else of a new one. Nothing if the caller has
  /// too many. Durable. Also forgets jobs that ended over a week ago.
  Result<std::optional<std::string>> Submit(const NewJob& new_job) const;

  /// The oldest job that nobody holds, or whose lease has expired and has a token that does not
  /// begin with `spared_prefix`. Only reads.
  Result<std::optional<std::string>> NextToRun(std::string_view spared_prefix) const;
  /// Nothing if the job is held or has ended.
  Result<std::optional<Lease>> Claim(const std::string& id, const std::string& token,
                                     std::int64_t seconds) const;
  Status Renew(const Lease& lease, std::int64_t seconds, std::string_view progress) const;
  /// Fails if the lease has been taken over. It stays true to the end of the calling transaction.
  Status CheckHeld(const Lease& lease) const;
  /// The job as it ended, or nothing if the result is another's to give. Durable, and safe to
  /// repeat.
  Result<std::optional<JobRecord>> Finish(const Lease& lease, const JobOutcome& outcome) const;
  /// Queues the job again, and gives back its attempt.
  Status Release(const Lease& lease) const;
  /// Ends a lease early, for a holder that is known to be dead.
  Status Revoke(std::string_view token) const;

  Result<JobRecord> Find(std::string_view id) const;

  /// Oldest first, without their details.
  Result<std::vector<JobRecord>> Unfinished() const;
  /// Newest first, without their details.
  Result<std::vector<JobRecord>> Latest() const;

 private:
  Result<std::vector<JobRecord>> Select(std::string_view rest,
                                        const SqlParameters& parameters = {}) const;
  Result<bool> IsHeld(const Lease& lease) const;
  Result<std::optional<std::string>> JoinIdentical(const NewJob& new_job,
                                                   std::string_view request_digest) const;
  Database& ledger_;
};

}  // namespace tidegate::api
