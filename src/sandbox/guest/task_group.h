#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/unique_fd.h"
#include "sandbox/wire.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// The cgroup that holds every process of a task, and bounds them. The init stays outside, and so
/// can still say which limit was passed.
class TaskGroup {
 public:
  /// Needs the writable cgroup filesystem, so must come before RootFilesystem::Enter().
  TaskGroup();

  void Limit(const wire::Limits& limits);
  /// Moves the calling process in.
  void Join() const;
  /// Of the limits on memory, processes and CPU time.
  std::optional<wire::Ending> PassedLimit() const;
  /// All but the wall time.
  wire::Usage Usage() const;

  /// Stops every process, so that none can slip out of the list, and leaves them for KillAll().
  std::vector<pid_t> FreezeAndList() const;
  /// Returns once every process is dead and collected.
  void KillAll() const;

 private:
  std::string Read(const char* file) const;
  void Write(const char* file, std::string_view value) const;
  /// The number after `key` in a file of "key number" lines, or with no key, the file's number.
  std::int64_t Number(const char* file, std::string_view key = {}) const;

  UniqueFd folder_;
  wire::Limits limits_;
};

}  // namespace tidegate::guest
