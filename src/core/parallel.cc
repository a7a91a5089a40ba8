#include "core/parallel.h"

#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>

namespace tidegate {
namespace {

/// POSIX's, because libstdc++ 12's std::counting_semaphore can lose a wake-up.
sem_t& FreeCores() {
  static sem_t semaphore;
  [[maybe_unused]] static const int initialised =
      sem_init(&semaphore, 0, static_cast<unsigned>(CoreCount()));
  return semaphore;
}

}  // namespace

std::size_t CoreCount() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void ParallelFor(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t started = 1; started < std::min(threads, count); ++started) {
    helpers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}

CoreSlot::CoreSlot() {
  TEMP_FAILURE_RETRY(sem_wait(&FreeCores()));
}

CoreSlot::~CoreSlot() {
  sem_post(&FreeCores());
}

WorkQueue::~WorkQueue() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkQueue::Add(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (is_closing_) return;
  pending_.push_back(std::move(work));
  if (pending_.size() > idle_threads_ && threads_.size() < most_threads_) {
    threads_.emplace_back([this] { Serve(); });
  }
  wake_.notify_one();
}

void WorkQueue::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    wake_.wait(lock, [&] { return is_closing_ || !pending_.empty(); });
    --idle_threads_;
    if (is_closing_) return;
    const std::function<void()> work = std::move(pending_.front());
    pending_.pop_front();
    lock.unlock();
    work();
    lock.lock();
  }
}

}  // namespace tidegate
