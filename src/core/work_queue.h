#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tidegate {

/// Does work that is worth starting early but that nobody waits for. Thread-safe.
class WorkQueue {
 public:
  explicit WorkQueue(std::size_t most_threads) : most_threads_(most_threads) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  /// Drops what has not started, and waits for what has.
  ~WorkQueue();

  void Add(std::function<void()> work);

 private:
  void Serve();

  const std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> pending_;
  std::size_t idle_threads_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tidegate
