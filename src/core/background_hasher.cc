#include "core/background_hasher.h"

#include "core/limits.h"

namespace tidegate {

void BackgroundHasher::Update(std::string_view content) {
  constexpr std::size_t kBatchBytes = 2 * limits::kMiB;
  while (filling_.size() + content.size() >= kBatchBytes) {
    const std::size_t room = kBatchBytes - filling_.size();
    filling_ += content.substr(0, room);
    content.remove_prefix(room);
    if (hashing_.valid()) hashing_.get();
    filling_.swap(full_);
    filling_.clear();
    hashing_ = std::async(std::launch::async, [this] { hasher_.Update(full_); });
  }
  filling_ += content;
}

Hash BackgroundHasher::Finish() {
  if (hashing_.valid()) hashing_.get();
  hasher_.Update(filling_);
  return hasher_.Finish();
}

}  // namespace tidegate
