#include "core/work_queue.h"

namespace tidegate {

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
