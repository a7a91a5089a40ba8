#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <future>
#include <mutex>
#include <string>
#include <string_view>

#include "core/digest.h"

namespace tidegate {

/// A SHA-256 that is computed on another thread while its caller produces more. Nothing can hurry
/// one long hash, so the most that a caller can do is never to make it wait.
class BackgroundHasher {
 public:
  BackgroundHasher() = default;
  BackgroundHasher(const BackgroundHasher&) = delete;
  BackgroundHasher& operator=(const BackgroundHasher&) = delete;
  ~BackgroundHasher() { Close(); }

  void Update(std::string_view content);
  Hash Finish();

 private:
  void HandOver();
  void Drain();
  void Close();

  Hasher hasher_;
  std::uint64_t size_bytes_ = 0;
  std::string filling_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first is being hashed.
  std::deque<std::string> waiting_;
  /// Used again, since fresh memory costs page faults.
  std::string spare_;
  bool is_closed_ = false;
  /// Started with the first batch. Last, so that it is waited for before the rest goes.
  std::future<void> draining_;
};

}  // namespace tidegate
