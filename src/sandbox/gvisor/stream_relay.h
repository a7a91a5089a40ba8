#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sandbox/task.h"

namespace tidegate {

/// Where runsc hands over a sandbox's terminal, in the bundle's folder.
inline constexpr std::string_view kConsoleSocket = "console";

/// Carries one step's standard streams. The sandbox gets pipes or a terminal of its own, never a
/// descriptor of the user's, which runsc would also give a new owner.
class StreamRelay {
 public:
  /// `output_bytes` counts what all steps have printed.
  StreamRelay(const Task& task, std::uint64_t& output_bytes)
      : task_(task), output_bytes_(output_bytes), source_(task.stdin_fd) {}

  /// Returns runsc's standard input, output and error.
  Result<std::vector<UniqueFd>> Open(const Path& bundle);
  /// Moves what is ready, after waiting at most `patience_ms` for that or for `wake_fd`.
  Status Pump(int wake_fd, int patience_ms);
  /// Passes on what is left, once the sandbox is dead.
  Status Drain();
  bool IsPastOutputLimit() const;

 private:
  Status ListenForTerminal(const Path& bundle);
  Status ReceiveTerminal();
  void ForwardSize();
  /// Whether there was anything to read.
  Result<bool> RelayOutput(UniqueFd& from, const Sink& sink);
  void ReadInput();
  void WriteInput();

  const Task& task_;
  std::uint64_t& output_bytes_;
  int source_;
  std::string pending_input_;
  UniqueFd input_;
  UniqueFd output_;
  UniqueFd errors_;
  UniqueFd listener_;
  TerminalSize size_;
};

}  // namespace tidegate
