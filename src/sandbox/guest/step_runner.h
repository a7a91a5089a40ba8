#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "sandbox/guest/host_port.h"
#include "sandbox/guest/memory_group.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Runs the steps of a task, and relays their streams. The steps share one standard input.
class StepRunner {
 public:
  StepRunner(HostPort& host, const MemoryGroup& group, std::string workdir);

  /// Returns the step's exit status, once its output is sent and no process but the init is left.
  int Run(const wire::Step& step);

 private:
  /// Our end never blocks, and theirs belongs to the sandbox user.
  struct Pipe {
    enum class Direction : std::uint8_t { kToStep, kFromStep };
    explicit Pipe(Direction direction);

    UniqueFd ours;
    UniqueFd theirs;
  };

  int RelayUntilExit(pid_t pid, const Pipe& out, const Pipe& err);
  /// Whether there was anything to send.
  bool RelayOutput(const Pipe& pipe, wire::Message message);
  /// Passes on what has arrived, until the pipe is full.
  void RelayInput();
  /// Collects every process that has ended. Gives the exit status if `pid` was one.
  std::optional<int> Reap(pid_t pid);

  HostPort& host_;
  const MemoryGroup& group_;
  std::string workdir_;
  UniqueFd child_signals_;
  Pipe input_{Pipe::Direction::kToStep};
  std::string pending_input_;
};

}  // namespace tidegate::guest
