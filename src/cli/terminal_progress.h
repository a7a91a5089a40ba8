#pragma once

#include <chrono>
#include <mutex>
#include <string_view>

#include "core/progress.h"

namespace tidegate::cli {

/// Progress on standard error: one line that updates on a terminal, and a line every few seconds
/// in a log. Steps that are over at once show nothing.
class TerminalProgress : public Progress {
 public:
  void Note(std::string_view message) override;
  void Advance(std::string_view step, std::size_t done, std::size_t total) override;

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

}  // namespace tidegate::cli
