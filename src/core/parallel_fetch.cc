#include "core/parallel_fetch.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/parallel.h"

namespace tidegate {
namespace {

class FetchLoop {
 public:
  /// The innermost one that this thread works for.
  static FetchLoop*& Current() {
    thread_local FetchLoop* loop = nullptr;
    return loop;
  }

  FetchLoop(std::size_t count, std::size_t most_threads,
            const std::function<void(std::size_t)>& work)
      : count_(count), most_threads_(std::min(count, most_threads)), work_(work) {}

  void Run() {
    for (std::size_t started = 1; started < CoreCount(); ++started) AddHelper();
    Drain();
    // All work is taken by now, so no helper is added.
    std::unique_lock lock(mutex_);
    std::vector<std::future<void>> helpers = std::move(helpers_);
    lock.unlock();
    for (std::future<void>& helper : helpers) helper.get();
  }

  void AddHelper() {
    const std::scoped_lock lock(mutex_);
    if (next_ < count_ && helpers_.size() + 1 < most_threads_)
      helpers_.push_back(std::async(std::launch::async, [this] { Drain(); }));
  }

 private:
  void Drain() {
    // If the work throws, nothing more is started, and nothing is left pointing here.
    const auto leave = [before = std::exchange(Current(), this)](FetchLoop* loop) {
      loop->next_ = loop->count_;
      Current() = before;
    };
    const std::unique_ptr<FetchLoop, decltype(leave)> guard(this, leave);
    for (std::size_t index = next_++; index < count_; index = next_++) work_(index);
  }

  const std::size_t count_;
  const std::size_t most_threads_;
  const std::function<void(std::size_t)>& work_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  /// Last, so that they are waited for before the rest goes.
  std::vector<std::future<void>> helpers_;
};

}  // namespace

void ParallelFetch(std::size_t count, std::size_t most_threads,
                   const std::function<void(std::size_t)>& work) {
  FetchLoop(count, most_threads, work).Run();
}

void NoteWaiting() {
  if (FetchLoop* loop = FetchLoop::Current()) loop->AddHelper();
}

}  // namespace tidegate
