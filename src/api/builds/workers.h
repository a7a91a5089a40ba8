#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "api/builds/job_table.h"
#include "api/service.h"
#include "core/json_writer.h"
#include "core/progress.h"
#include "core/ticker.h"

namespace tidegate::api {

/// Keeps what a running build says, for whoever asks after it.
class JobProgress : public Progress {
 public:
  void Note(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    if (notes_.size() < kMostNotes) notes_.emplace_back(message);
  }
  void Advance(std::string_view step, std::size_t done, std::size_t total) override {
    const std::scoped_lock lock(mutex_);
    step_ = step;
    done_ = done;
    total_ = total;
  }
  /// A JSON object: the members that a Build document has while it runs.
  std::string Members() {
    const std::scoped_lock lock(mutex_);
    return Json::Object(
               {{"progress", Json::Object({{"step", step_}, {"done", done_}, {"total", total_}})},
                {"notes", notes_}})
        .Compact();
  }

 private:
  static constexpr std::size_t kMostNotes = 50;
  std::mutex mutex_;
  std::vector<std::string> notes_;
  std::string step_ = "Starting";
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

/// The builds that this process runs: it claims them, renews their leases and records their
/// results.
class Workers {
 public:
  /// `name` is one that no other process has. `on_end` is called after each build.
  Workers(Service& service, const Store& store, std::string name, std::function<void()> on_end);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  /// Waits for running builds.
  ~Workers();

  /// From now on, keeps up to `count` of anybody's jobs running. Call it at most once.
  void TakeFromQueue(std::int64_t count);
  /// Says that the queue has grown.
  void Wake();
  /// Runs one job, unless another process has it.
  Status Start(const std::string& id);

  /// Starts no more.
  void Close();
  /// Waits for running jobs. Those that outlast `deadline` go back to the queue.
  void Drain(std::chrono::steady_clock::time_point deadline);

 private:
  struct Run;
  void Dispatch(std::size_t count);
  Status CheckQueue() const;
  Status FillUpTo(std::size_t count);
  void Work(Run& run);
  /// Nothing if the process began to stop while the ledger was away.
  std::optional<JobOutcome> OutcomeOf(Run& run);
  void Record(const Run& run, const JobOutcome& outcome);
  void Beat();
  /// False if it is time to stop.
  bool PauseBeforeRetrying();
  std::vector<std::shared_ptr<Run>> Running();

  Service& service_;
  const Path home_;
  const JobTable table_;
  const std::string name_;
  const std::int64_t lease_seconds_;
  const std::function<void()> on_end_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_closed_ = false;
  bool has_news_ = false;
  std::list<std::shared_ptr<Run>> runs_;
  std::jthread dispatcher_;
  std::optional<Ticker> heart_;
};

}  // namespace tidegate::api
