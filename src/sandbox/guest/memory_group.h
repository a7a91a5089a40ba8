#pragma once

#include <cstdint>

#include "core/unique_fd.h"

namespace tidegate::guest {

/// The cgroup that bounds a task's memory. When the task runs out, all its processes are killed,
/// and the init, which stays outside, can still say so.
class MemoryGroup {
 public:
  /// Needs the writable cgroup filesystem, so must come before EnterRootFilesystem().
  explicit MemoryGroup(std::uint64_t limit_bytes);

  /// Moves the calling process in.
  void Join() const;
  bool RanOut() const;

 private:
  UniqueFd members_;
  UniqueFd events_;
};

}  // namespace tidegate::guest
