#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/process.h"
#include "core/unique_fd.h"
#include "sandbox/task.h"

namespace tidegate {

std::vector<pid_t> ChildrenOf(pid_t pid);

struct SandboxUsage {
  std::int64_t cpu_ms = 0;
  std::uint64_t memory_bytes = 0;
};

// Measures a sandbox through /proc. Control groups would be exact, but runsc cannot use them on
// every host, and one that a killed tidegate had made would stay.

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

/// If it is missing, the error says how to get it.
Result<Path> FindRunsc();

/// runsc at work on a bundle. It is process 1 of a namespace of its own, so all of the sandbox dies
/// with it, and it dies with the thread that started it.
class Container {
 public:
  static Result<Container> Start(const Path& bundle, const Task& task,
                                 const std::vector<UniqueFd>& stdio);

  pid_t pid() const { return process_.pid(); }
  /// Becomes readable when it has ended.
  int exit_fd() const { return exit_fd_.get(); }
  bool HasEnded() const;
  /// Kills what still runs, and returns the exit status once every process is gone. Call once.
  int Stop();
  /// What runsc gave as the reason, if it was not the command that failed.
  std::optional<std::string> Failure() const;

 private:
  Container(ChildProcess process, Path log);

  ChildProcess process_;
  UniqueFd exit_fd_;
  Path log_;
};

}  // namespace tidegate
