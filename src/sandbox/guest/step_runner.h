#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "sandbox/guest/os/root_filesystem.h"
#include "sandbox/guest/step_streams.h"
#include "sandbox/guest/task_group.h"
#include "sandbox/guest/watch/watcher.h"

namespace tidegate::guest {

/// Runs the steps of a task within its limits.
class StepRunner {
 public:
  /// `watcher` is null for a task that is not observed.
  StepRunner(HostPort& host, const wire::Task& task, const TaskGroup& group,
             const RootFilesystem& root, Watcher* watcher);

  /// Returns once the step's output is sent and none of its processes is left.
  wire::Finished Run(const wire::Step& step);

 private:
  using Clock = std::chrono::steady_clock;

  wire::Finished ServeUntilEnd(pid_t pid);
  /// These two are cheap enough to ask about at each turn, and soon undone by the task.
  std::optional<wire::Ending> PassedStreamOrScratchLimit() const;
  /// Collects every process that has ended. Gives the exit status if `pid` was one.
  std::optional<std::uint8_t> Reap(pid_t pid);

  HostPort& host_;
  const wire::Task& task_;
  const TaskGroup& group_;
  const RootFilesystem& root_;
  Watcher* watcher_;
  StepStreams streams_;
  UniqueFd child_signals_;
  Clock::time_point deadline_;
};

}  // namespace tidegate::guest
