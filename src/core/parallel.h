#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tidegate {

/// The cores that this process may use.
std::size_t CoreCount();

/// Calls `work` for 0 to `count` - 1 on up to `threads` threads, and waits for them all.
void ParallelFor(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work);

/// Held around work that needs much memory and a whole core, such as inflating an archive. Many
/// threads may wait on the network, but only as many as there are cores hold this at once.
class CoreSlot {
 public:
  CoreSlot();
  CoreSlot(const CoreSlot&) = delete;
  CoreSlot& operator=(const CoreSlot&) = delete;
  ~CoreSlot();
};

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
