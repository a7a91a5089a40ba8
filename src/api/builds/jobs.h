#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "api/builds/job_table.h"
#include "api/service.h"
#include "core/json_writer.h"

namespace tidegate::api {

struct JobOutcome;

struct JobStatus {
  bool has_ended = false;
  /// A Build, as openapi.json describes it.
  Json document;
};

/// The queue of builds. A job is in the ledger before it is acknowledged, and its process holds a
/// lock on a file of its name until it ends, so that another can tell when it was left behind.
class Jobs {
 public:
  Jobs(Service& service, Store store)
      : service_(service), store_(std::move(store)), table_(store_.ledger()) {}
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  /// Takes over the jobs of processes that have died.
  Status Resume();

  /// The id of a new job, or of an identical one that has not ended. Nothing if the caller has too
  /// many already.
  Result<std::optional<std::string>> Submit(const Caller& caller, const std::string& stored_order);
  /// Waits for at most that long for a job to end.
  Result<JobStatus> Await(std::string_view id, std::chrono::seconds patience);
  Result<Json> List() const;
  /// Gauges, in Prometheus's form.
  std::string Metrics();

  /// Starts no more jobs, and ends all waiting.
  void Close();
  /// Waits for running jobs. Those that outlast `deadline` do not lose an attempt.
  void Drain(std::chrono::steady_clock::time_point deadline);

 private:
  struct Job;
  /// These need `mutex_` held.
  void Enqueue(JobRecord record, const Digest& order, UniqueFd claim);
  std::shared_ptr<Job> NextToRun() const;
  std::size_t CountIn(std::string_view state) const;
  Status Finish(Job& job, JobOutcome outcome);

  /// The descriptor is empty if the job is claimed already.
  Result<UniqueFd> Claim(const std::string& id) const;
  Path ClaimFile(const std::string& id) const { return store_.home() / "jobs" / id; }
  void Work();

  Service& service_;
  Store store_;
  JobTable table_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Oldest first.
  std::list<std::shared_ptr<Job>> active_;
  bool is_closed_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace tidegate::api
