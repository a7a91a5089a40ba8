#include "sandbox/task.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "sandbox/wire_disks.h"

namespace tidegate {
namespace {

constexpr std::int64_t kMaxLayers = wire::kMostLayers;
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

namespace {

std::optional<wire::ServedRange> RangeFor(const std::string& url) {
  std::string_view rest = Cut(url, "#").first;
  const bool is_secure = Consume(rest, "https://");
  if (!is_secure && !Consume(rest, "http://")) return std::nullopt;
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  const auto [host, port_text] = Cut(authority, ":");
  const std::uint64_t usual_port = is_secure ? 443 : 80;
  const std::optional<std::uint64_t> port =
      port_text.empty() ? usual_port : ParseUnsigned(port_text);
  if (host.empty() || !IsAlphanumericOr(host, "-._") || !port || *port == 0 || *port > 65535) {
    return std::nullopt;
  }
  return wire::ServedRange{
      .url = url,
      .address = wire::WebAddress(is_secure, authority, rest.substr(authority.size())),
      .port = *port};
}

}  // namespace

Result<UniqueFd> WriteServedDisk(const std::vector<ServedFile>& files) {
  UniqueFd disk = TRY(CreateMemoryFile(""));
  const Sink append = [&](std::string_view piece) { return WriteAll(disk.get(), piece); };
  for (const ServedFile& file : files) TRY(file.content.CopyTo(append));
  // The guest takes the disk for a larger one, and reads ahead.
  constexpr std::uint64_t kSlackBytes = 16 << 20;
  if (ftruncate(disk.get(), (TRY(FileSize(disk.get())) / kSlackBytes + 2) * kSlackBytes) != 0) {
    return Error::FromErrno("write the disk of served files");
  }
  return disk;
}

Result<std::vector<wire::ServedRange>> LayOutServedFiles(const std::vector<ServedFile>& files) {
  std::vector<wire::ServedRange> ranges;
  std::uint64_t offset = 0;
  for (const ServedFile& file : files) {
    std::optional<wire::ServedRange> range = RangeFor(file.url);
    if (!range) {
      return Error(Code::kBadInput, "the sandbox cannot serve '{}'", file.url)
          .Hint("give an http or https URL with a host name and no credentials");
    }
    range->offset = offset;
    range->size_bytes = file.content.size();
    offset += range->size_bytes;
    ranges.push_back(*std::move(range));
  }
  return ranges;
}

}  // namespace tidegate
