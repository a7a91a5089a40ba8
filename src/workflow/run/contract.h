#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/file.h"
#include "gate/policy.h"
#include "resolver/selection.h"
#include "sandbox/task.h"

namespace tidegate {

/// The defaults leave room for a test suite under emulation. Zero is no limit, unless noted.
struct RunLimits {
  std::int64_t timeout_seconds = 21'600;
  std::int64_t cpu_seconds = 10'800;
  std::int64_t cpus = 1;
  /// Zero for the policy's.
  std::int64_t memory_mib = 0;
  std::int64_t processes = 1024;
  /// Zero for half of the memory.
  std::int64_t scratch_mib = 0;
  std::int64_t output_mib = 1024;
  /// For the exported files together, and for the patch. Never zero.
  std::int64_t export_mib = 1024;
  /// Zero for the quota that the workspace has.
  std::int64_t workspace_mib = 0;
};

/// What `tidegate run` is asked to do. An empty path or name means none.
struct RunRequest {
  /// An image, or a project to build one from.
  std::string target;
  /// The parts of a project to build.
  Selection selection;
  std::vector<std::string> command;
  /// The host folder seen at /app. For a project it defaults to the project's folder.
  std::string input;
  /// Globs of ignored files or credentials in the input that the command is to see.
  std::vector<std::string> includes;
  /// Absolute, or relative to /app.
  std::string workdir;
  /// "NAME=value", on top of the image's own few.
  std::vector<std::string> environment;
  /// "microvm" or "gvisor".
  std::string isolation = "microvm";
  RunLimits limits;
  std::string workspace;

  /// The host folder that gets `exports`, which are paths in /app.
  std::string output;
  std::vector<std::string> exports;
  std::string patch_file;
  std::string evidence_file;

  /// As in Task.
  int stdin_fd = -1;
  Sink on_stdout;
  Sink on_stderr;
  std::function<TerminalSize()> terminal;
};

/// A request that the policy allows, with nothing left to a default.
struct RunContract {
  static Result<RunContract> Of(const RunRequest& request, const Policy& policy);

  /// The error for a command that a limit ended. `ending` is not kExited.
  Error Breach(TaskOutcome::Ending ending) const;

  bool uses_gvisor = false;
  TaskLimits limits;
  std::uint64_t export_bytes = 0;
  std::string workdir;
  /// Clean, and relative to /app, for which an empty one stands.
  std::vector<std::string> exports;
};

}  // namespace tidegate
