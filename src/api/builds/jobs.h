#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>

#include "api/builds/budget_watch.h"
#include "api/builds/workers.h"
#include "core/json_writer.h"

namespace tidegate::api {

/// How long a process that is told to stop waits for what is under way.
inline constexpr std::chrono::seconds kStoppingGrace(8);

struct JobStatus {
  bool has_ended = false;
  /// A Build, as openapi.json describes it.
  Json document;
};

/// The queue of builds, as callers see it. A job is in the ledger before it is acknowledged, and
/// any process that shares the ledger may run it or answer for it.
class Jobs {
 public:
  /// The service's one queue.
  static Jobs& Of(Service& service) { return service.Shared<Jobs>(); }
  explicit Jobs(Service& service);

  /// Replaces the policy's server.build_workers. Call it before Resume().
  void SetWorkerCount(std::int64_t count) { worker_count_ = count; }
  /// Begins to run any process's jobs, among them those of processes that have died. Until then,
  /// this one runs just its own, since it may have a policy of its own.
  void Resume();

  /// The id of a new job, or of an identical one that has not ended. Nothing if the caller has too
  /// many already.
  Result<std::optional<std::string>> Submit(const Caller& caller,
                                            const std::string& stored_request);
  /// Waits for at most that long for a job to end.
  Result<JobStatus> Await(std::string_view id, std::chrono::seconds patience);
  Result<Json> List() const;
  /// Gauges, in Prometheus's form.
  std::string Metrics() const;

  /// Starts no more jobs, and ends all waiting.
  void Close();
  /// Waits for running jobs. Those that outlast `deadline` do not lose an attempt.
  void Drain(std::chrono::steady_clock::time_point deadline) { workers_.Drain(deadline); }

 private:
  void WakeWaiters();

  Service& service_;
  const Store& store_;
  const JobTable table_;
  /// No other process has it.
  const std::string name_;
  std::optional<std::int64_t> worker_count_;
  std::atomic<bool> shares_queue_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Counts the builds that have ended in this process.
  std::uint64_t endings_ = 0;
  bool is_closed_ = false;
  Workers workers_;
  BudgetWatch budget_watch_{service_};
};

}  // namespace tidegate::api
