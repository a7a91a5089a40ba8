#include "core/background_hasher.h"

#include <utility>

#include "core/limits.h"

namespace tidegate {

void BackgroundHasher::Update(std::string_view content) {
  constexpr std::size_t kBatchBytes = 2 * limits::kMiB;
  // Handing over costs a copy, and small blobs are written several at a time anyway.
  constexpr std::uint64_t kHashedInPlaceBytes = 24 * limits::kMiB;
  size_bytes_ += content.size();
  if (size_bytes_ <= kHashedInPlaceBytes) return hasher_.Update(content);
  while (filling_.size() + content.size() >= kBatchBytes) {
    const std::size_t room = kBatchBytes - filling_.size();
    filling_ += content.substr(0, room);
    content.remove_prefix(room);
    HandOver();
  }
  filling_ += content;
}

void BackgroundHasher::HandOver() {
  constexpr std::size_t kMostBatches = 8;
  if (!draining_.valid()) draining_ = std::async(std::launch::async, [this] { Drain(); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.size() < kMostBatches; });
  waiting_.push_back(std::exchange(filling_, std::exchange(spare_, {})));
  filling_.clear();
  changed_.notify_all();
}

void BackgroundHasher::Drain() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !waiting_.empty() || is_closed_; });
    if (waiting_.empty()) return;
    const std::string_view batch = waiting_.front();
    lock.unlock();
    hasher_.Update(batch);
    lock.lock();
    spare_ = std::move(waiting_.front());
    waiting_.pop_front();
    changed_.notify_all();
  }
}

void BackgroundHasher::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

Hash BackgroundHasher::Finish() {
  Close();
  if (draining_.valid()) draining_.get();
  hasher_.Update(filling_);
  return hasher_.Finish();
}

}  // namespace tidegate
