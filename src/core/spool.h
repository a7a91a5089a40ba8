#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/content.h"

namespace tidegate {

/// Writes a known number of bytes to a file, from `offset` on, in any order.
using Filler = std::function<Status(int fd, std::uint64_t offset)>;

/// Parks streams of bytes in nameless scratch files, so that memory use does not grow with a build
/// and a killed process leaves nothing behind. Thread-safe.
///
/// Each concurrent writer gets a file to itself: a stream's length need not be known beforehand,
/// and writers do not queue on one inode's lock.
class Spool {
 public:
  explicit Spool(Path directory) : directory_(std::move(directory)) {}

  /// Returns all that `produce` passes to its sink.
  Result<Content> Add(const std::function<Status(const Sink&)>& produce);
  Result<Content> Fill(std::uint64_t size_bytes, const Filler& fill);

 private:
  using File = std::shared_ptr<const UniqueFd>;
  Result<File> TakeIdleFile();

  Path directory_;
  std::mutex mutex_;
  std::vector<File> idle_;
};

}  // namespace tidegate
