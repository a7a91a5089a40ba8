#include "sandbox/task.h"

#include <algorithm>

#include "core/tree_path.h"
#include "sandbox/served_files.h"

namespace tidegate {
namespace {

constexpr std::int64_t kMaxLayers = wire::kLayerDisks;
constexpr std::int64_t kMinMemoryMib = 16;
constexpr std::int64_t kMaxMemoryMib = 512 << 10;
constexpr std::int64_t kMaxCpus = 64;
constexpr std::int64_t kMaxProcesses = 4 << 20;
constexpr std::int64_t kMaxTimeoutSeconds = 366 * 24 * 3600;

Status CheckRange(std::string_view what, std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value >= min && value <= max) return Ok{};
  return Error(Code::kBadInput, "a sandbox's {} must be from {} to {}, not {}", what, min, max,
               value);
}

bool HoldsNul(const std::string& text) {
  return text.find('\0') != std::string::npos;
}

Status CheckAbsolute(const std::string& path) {
  if (path.starts_with('/') && !HoldsNul(path)) return Ok{};
  return Error(Code::kBadInput, "'{}' is not an absolute path in the sandbox", path);
}

Status CheckStep(const TaskStep& step) {
  if (step.command.empty()) return Error(Code::kBadInput, "the command to run is empty");
  // execve() would cut the text there, and so run something other than what was asked for.
  if (std::ranges::any_of(step.command, HoldsNul) ||
      std::ranges::any_of(step.environment, HoldsNul)) {
    return Error(Code::kBadInput, "the command or its environment holds a NUL byte");
  }
  return Ok{};
}

}  // namespace

Status CheckTask(const Task& task) {
  TRY(CheckRange("number of layers", std::ssize(task.layers), 1, kMaxLayers));
  TRY(CheckRange("memory in MiB", task.limits.memory_mib, kMinMemoryMib, kMaxMemoryMib));
  TRY(CheckRange("number of CPUs", task.limits.cpus, 1, kMaxCpus));
  TRY(CheckRange("timeout in seconds", task.limits.timeout_seconds, 0, kMaxTimeoutSeconds));
  TRY(CheckRange("CPU time in seconds", task.limits.cpu_seconds, 0, kMaxTimeoutSeconds));
  TRY(CheckRange("number of processes", task.limits.processes, 0, kMaxProcesses));
  TRY(CheckRange("scratch space in MiB", task.limits.scratch_mib, 0, kMaxMemoryMib));
  if (!task.served.empty() && !task.is_observed) {
    return Error(Code::kBadInput, "only a task that is observed can be served files");
  }
  TRY(LayOutServedFiles(task.served));
  for (const std::string& path : task.only_paths) {
    if (TRY(CleanPath(path)) != path) {
      return Error(Code::kBadInput, "'{}' is not a plain relative path", path);
    }
  }
  TRY(CheckAbsolute(task.workdir));
  if (!task.watched_folder.empty()) TRY(CheckAbsolute(task.watched_folder));
  if (task.steps.empty()) return Error(Code::kBadInput, "there is no command to run");
  for (const TaskStep& step : task.steps) TRY(CheckStep(step));
  return Ok{};
}

}  // namespace tidegate
