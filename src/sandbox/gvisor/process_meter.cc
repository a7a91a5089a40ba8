#include "sandbox/gvisor/process_meter.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/file.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

/// Below the root is runsc, and below that gVisor's kernel and its file server. Deeper processes
/// only map the memory file.
constexpr int kDepthOfKernel = 2;

/// Empty for a process that has just ended.
std::string ReadProc(const Path& file) {
  Result<std::string> text = ReadFile(file, limits::kMiB);
  return text ? *std::move(text) : std::string();
}

std::vector<Path> ListProc(pid_t pid, std::string_view folder) {
  Result<std::vector<Path>> entries = ListDirectory(fmt::format("/proc/{}/{}", pid, folder));
  return entries ? *std::move(entries) : std::vector<Path>();
}

std::uint64_t NumberAt(const std::vector<std::string_view>& fields, std::size_t index) {
  return index < fields.size() ? ParseUnsigned(fields[index]).value_or(0) : 0;
}

/// Its own, and that of the children it has reaped.
std::int64_t CpuMsOf(pid_t pid) {
  const std::string status = ReadProc(fmt::format("/proc/{}/stat", pid));
  // From the state on, utime, stime, cutime and cstime are fields 11 to 14.
  const auto fields = Words(std::string_view(status).substr(status.rfind(')') + 1));
  std::uint64_t ticks = 0;
  for (std::size_t index = 11; index <= 14; ++index) ticks += NumberAt(fields, index);
  return static_cast<std::int64_t>(ticks) * 1000 / sysconf(_SC_CLK_TCK);
}

std::uint64_t PrivateBytesOf(pid_t pid) {
  const std::string pages = ReadProc(fmt::format("/proc/{}/statm", pid));
  const auto fields = Words(pages);
  return (NumberAt(fields, 1) - NumberAt(fields, 2)) * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::vector<pid_t> ChildrenOf(pid_t pid) {
  std::vector<pid_t> children;
  for (const Path& thread : ListProc(pid, "task")) {
    const std::string list = ReadProc(thread / "children");
    for (const std::string_view word : Words(list)) {
      if (const auto child = ParseUnsigned(word)) children.push_back(static_cast<pid_t>(*child));
    }
  }
  return children;
}

SandboxUsage ProcessMeter::Measure() {
  SandboxUsage usage;
  std::vector<std::pair<pid_t, int>> unvisited = {{root_, 0}};
  while (!unvisited.empty()) {
    const auto [pid, depth] = unvisited.back();
    unvisited.pop_back();
    usage.cpu_ms += CpuMsOf(pid);
    if (depth == kDepthOfKernel) {
      usage.memory_bytes += PrivateBytesOf(pid);
      if (!memory_file_) FindMemoryFile(pid);
    }
    for (const pid_t child : ChildrenOf(pid)) unvisited.emplace_back(child, depth + 1);
  }
  struct stat status{};
  if (fstat(memory_file_.get(), &status) == 0) usage.memory_bytes += status.st_blocks * 512;
  return usage;
}

void ProcessMeter::FindMemoryFile(pid_t pid) {
  for (const Path& descriptor : ListProc(pid, "fd")) {
    std::error_code gone;
    const std::string name = std::filesystem::read_symlink(descriptor, gone);
    if (!name.starts_with("/memfd:runsc-memory")) continue;
    memory_file_ = UniqueFd(open(descriptor.c_str(), O_PATH | O_CLOEXEC));
    return;
  }
}

}  // namespace tidegate
