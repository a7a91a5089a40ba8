#include "cli/terminal_progress.h"

#include <unistd.h>

#include <utility>

#include "cli/output.h"
#include "core/unicode.h"

namespace tidegate::cli {

void TerminalProgress::ClearLine() {
  if (std::exchange(line_is_open_, false)) PrintToStderr("\r\x1b[K");
}

void TerminalProgress::Note(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  ClearLine();
  PrintToStderr(Printable(message) + "\n");
}

void TerminalProgress::Advance(std::string_view step, std::size_t done, std::size_t total) {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  const std::scoped_lock lock(mutex_);
  if (done >= total) return ClearLine();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < std::chrono::milliseconds(is_terminal ? 100 : 2000)) return;
  last_shown_ = now;
  ClearLine();
  PrintToStderr(fmt::format("{}: {} of {}{}", step, done, total, is_terminal ? "" : "\n"));
  line_is_open_ = is_terminal;
}

}  // namespace tidegate::cli
