#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gate/report.h"
#include "workflow/context.h"

namespace tidegate {

struct RunRequest {
  std::string image;
  std::vector<std::string> command;
  /// Seen at /app. Empty for none.
  Path input;
  /// Absolute, or relative to /app.
  std::string workdir;
  /// "NAME=value", on top of the image's own few.
  std::vector<std::string> environment;
  /// Zero for the policy's.
  std::int64_t memory_mib = 0;
  /// Zero for no limit.
  std::int64_t timeout_seconds = 0;

  int stdin_fd = -1;
  Sink on_stdout;
  Sink on_stderr;
};

/// Runs a command over an image in a fresh microVM, and returns its exit status. Gives nothing, and
/// says why in `report`, if the command was refused, could not start or met a limit.
std::optional<int> Run(Context& context, const RunRequest& request, Report& report);

}  // namespace tidegate
