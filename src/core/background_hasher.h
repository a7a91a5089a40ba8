#pragma once

#include <future>
#include <string>
#include <string_view>

#include "core/hash.h"

namespace tidegate {

/// A SHA-256 that is computed on another thread while its caller produces more. Nothing can hurry
/// one long hash, so the most that a caller can do is never to make it wait.
class BackgroundHasher {
 public:
  void Update(std::string_view content);
  Hash Finish();

 private:
  Hasher hasher_;
  std::string filling_;
  std::string full_;
  /// Last, so that it is waited for before the rest goes.
  std::future<void> hashing_;
};

}  // namespace tidegate
