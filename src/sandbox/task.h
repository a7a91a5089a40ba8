#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/behaviour.h"
#include "core/content.h"
#include "core/digest.h"
#include "core/file.h"
#include "sandbox/wire_task.h"

namespace tidegate {

/// How QEMU runs a guest: on the processor, or by emulating one.
enum class Accelerator : std::uint8_t { kKvm, kTcg };

constexpr std::string_view NameOf(Accelerator accelerator) {
  return accelerator == Accelerator::kKvm ? "kvm" : "tcg";
}

struct TaskStep {
  /// Looked up in the PATH of `environment`.
  std::vector<std::string> command;
  /// The whole environment, as "NAME=value".
  std::vector<std::string> environment;
};

struct TaskLimits {
  /// For processes and written files together.
  std::int64_t memory_mib = 2048;
  std::int64_t cpus = 1;
  /// Counts from the task's start, not the boot. 0 is no limit.
  std::int64_t timeout_seconds = 0;
  /// Of all processes together. 0 is no limit.
  std::int64_t cpu_seconds = 0;
  /// Processes and threads at once. 0 is no limit.
  std::int64_t processes = 0;
  /// For written files. 0 is half of `memory_mib`.
  std::int64_t scratch_mib = 0;
  /// Standard output and standard error together. 0 is no limit.
  std::uint64_t output_bytes = 0;
};

/// The answer to an http or https URL, which the guest gives on its own loopback.
struct ServedFile {
  std::string url;
  Content content;
  /// For the caller's records; the sandbox does not read it.
  std::optional<Hash> sha256;
};

struct TerminalSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;

  bool operator==(const TerminalSize&) const = default;
};

/// What one sandbox is to do.
struct Task {
  /// Open EROFS files, lowest first, up to wire::kMostLayers. Borrowed, and only read.
  std::vector<int> layers;
  /// Run in order, up to the first that fails. No process of one step lives into the next.
  std::vector<TaskStep> steps;
  /// Absolute.
  std::string workdir;
  /// Absolute, or empty. If all steps succeed, what changed below it goes to `on_changes`.
  std::string watched_folder;
  /// Clean paths, relative to `watched_folder`, that are left out with all below them.
  std::vector<std::string> unwatched;
  TaskLimits limits;
  /// A pipe, file or terminal, which is read ahead of the steps; -1 for no input. Borrowed.
  int stdin_fd = -1;

  // Sinks get untrusted bytes on the calling thread. One that fails ends the task with its error,
  // one that blocks delays the timeout, and one that is not set discards.
  Sink on_stdout;
  Sink on_stderr;
  /// Gets at most limits::kScriptChangesBytes, for ParseChanges().
  Sink on_changes;

  /// If not empty, only these paths of `watched_folder` are reported, less `unwatched`, with
  /// the folders on the way to them.
  std::vector<std::string> only_paths;
  /// Reports changes even if a step fails or a limit ends it, where that is still possible.
  bool always_reports_changes = false;
  /// Plants decoys, and fills TaskOutcome::behaviour.
  bool is_observed = false;
  /// Needs `is_observed`.
  std::vector<ServedFile> served;
  /// If set, the steps get a pseudo-terminal, and all output goes to `on_stdout`. It is polled for
  /// resizes. The caller sets its own terminal raw.
  std::function<TerminalSize()> terminal;
};

struct TaskOutcome {
  enum class Ending : std::uint8_t {
    kExited,
    kTimedOut,
    kOutOfMemory,
    kOutOfCpu,
    kTooManyProcesses,
    kOutOfScratch,
    kTooMuchOutput
  };

  Ending ending = Ending::kExited;
  /// As a shell has it: 128 plus the signal if killed, 127 if not found, 126 if not executable.
  /// Never 0 unless every step ran and succeeded.
  int exit_status = 0;
  /// The index of the last step that ran.
  std::size_t step = 0;
  /// Whether `on_changes` got a whole stream.
  bool has_changes = false;
  /// Set exactly if the task `is_observed`, however it ended.
  std::optional<Behaviour> behaviour;
  /// Its `refused_requests`, as they came.
  std::vector<std::string> refused_in_order;
};

/// Refuses a task that no sandbox could run.
Status CheckTask(const Task& task);

/// The files one after another, as a disk. That way they take none of the guest's memory.
Result<UniqueFd> WriteServedDisk(const std::vector<ServedFile>& files);

/// Where each lies on that disk. Refuses a URL that the guest could not answer.
Result<std::vector<wire::ServedRange>> LayOutServedFiles(const std::vector<ServedFile>& files);

}  // namespace tidegate
