#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "api/builds/job_process.h"

namespace tidegate::api {

/// Loads releases for the requests that wait on them. Each is loaded once, however many ask, and
/// whether or not they stay. Those that wait together share a job, and so its microVMs.
class LoadQueue {
 public:
  using Clock = std::chrono::steady_clock;

  static LoadQueue& Of(Service& service) { return service.Shared<LoadQueue>(); }
  explicit LoadQueue(Service& service) : service_(service) {}
  LoadQueue(const LoadQueue&) = delete;
  LoadQueue& operator=(const LoadQueue&) = delete;
  /// Ends the jobs under way.
  ~LoadQueue() { Close(); }

  /// As a LoadRunner.
  Status Await(const std::vector<Candidate>& releases, Clock::time_point deadline);
  /// Starts no more jobs, and ends all waiting.
  void Close();

 private:
  struct Load {
    Candidate release;
    std::optional<Status> end;
  };
  using Batch = std::vector<std::shared_ptr<Load>>;

  /// Empty once the queue is closed.
  Batch TakeBatch();
  void Work(const std::stop_token& stop);

  Service& service_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Those that have not ended, by release and hash.
  std::map<std::string, std::shared_ptr<Load>> loads_;
  /// Oldest first.
  Batch waiting_;
  Clock::time_point gathered_at_;
  /// Until then the latest job has the machine to itself.
  Clock::time_point next_start_;
  bool is_closed_ = false;
  /// Last, so that they end first.
  std::vector<std::jthread> workers_;
};

/// The part of that which runs in a job's process.
Result<Json> LoadInJobProcess(const JobContext& job, JsonView input);

}  // namespace tidegate::api
