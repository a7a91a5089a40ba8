#pragma once

#include "sandbox/task.h"

namespace tidegate::cli {

/// Whether a person is at standard input and output, and this process may use their terminal.
bool IsInteractive();

/// Lends the terminal at standard input to a sandbox, and restores it when destroyed or when a
/// signal ends the process. There may be one at a time.
class RawTerminal {
 public:
  RawTerminal() = default;
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

  /// For Task::terminal. The first call makes the terminal raw, so that until a sandbox wants it,
  /// Ctrl-C still stops tidegate.
  TerminalSize Poll();

 private:
  bool is_raw_ = false;
};

}  // namespace tidegate::cli
