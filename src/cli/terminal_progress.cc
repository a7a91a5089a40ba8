#include "cli/terminal_progress.h"

#include <unistd.h>

#include "cli/output.h"
#include "core/unicode.h"

namespace tidegate::cli {

void TerminalProgress::Note(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  PrintToStderr(Printable(message) + "\n");
}

void TerminalProgress::Advance(std::string_view step, std::size_t done, std::size_t total) {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  const std::scoped_lock lock(mutex_);
  if (done >= total) return ClearPassingLine();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < std::chrono::milliseconds(is_terminal ? 100 : 2000)) return;
  last_shown_ = now;
  const std::string line = fmt::format("{}: {} of {}", step, done, total);
  is_terminal ? ShowPassingLine(line) : PrintToStderr(line + "\n");
}

}  // namespace tidegate::cli
