#pragma once

// Measures a sandbox through /proc. Control groups would be exact, but runsc cannot use them on
// every host, and one that a killed tidegate had made would stay.

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "core/unique_fd.h"

namespace tidegate {

std::vector<pid_t> ChildrenOf(pid_t pid);

struct SandboxUsage {
  std::int64_t cpu_ms = 0;
  std::uint64_t memory_bytes = 0;
};

class ProcessMeter {
 public:
  /// `root` is the parent of runsc.
  explicit ProcessMeter(pid_t root) : root_(root) {}

  /// Of the sandbox's processes and of gVisor itself, less written files.
  SandboxUsage Measure();
  /// Whether the sandbox's memory was found. Without that, Measure() misses most of it.
  bool SeesMemory() const { return static_cast<bool>(memory_file_); }

 private:
  void FindMemoryFile(pid_t pid);

  pid_t root_;
  /// gVisor keeps all pages of the sandbox's processes in one file.
  UniqueFd memory_file_;
};

}  // namespace tidegate
