#include "sandbox/gvisor/container.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>

#include "core/file.h"
#include "core/json_reader.h"
#include "core/limits.h"
#include "core/text.h"
#include "sandbox/gvisor/stream_relay.h"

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

namespace {

Result<Command> RunscCommand(const Path& bundle, const Path& log, const Task& task) {
  const std::optional<Path> unshare = FindProgram("unshare");
  if (!unshare) return Error(Code::kUnavailable, "unshare is missing").Hint("install util-linux");
  // With no network of the host's, even runsc's abstract control socket is out of others' reach.
  std::vector<std::string> arguments = {"--pid", "--net", "--mount-proc", "--kill-child"};
  arguments.push_back(TRY(FindRunsc()));
  arguments.insert(arguments.end(),
                   {"--root=" + (bundle / "state").string(), "--log=" + log.string(),
                    "--network=none", "--ignore-cgroups", "--overlay2=none", "run"});
  if (task.terminal) arguments.push_back(fmt::format("--console-socket={}", kConsoleSocket));
  arguments.emplace_back("sandbox");
  return Command{*unshare, arguments, {}, bundle};
}

/// `count` of the allowed ones, from the current one on, so that sandboxes spread out.
cpu_set_t ChooseCpus(const cpu_set_t& allowed, std::int64_t count) {
  cpu_set_t chosen{};
  const int first = std::max(sched_getcpu(), 0);
  for (int step = 0; step < CPU_SETSIZE && CPU_COUNT(&chosen) < count; ++step) {
    const int cpu = (first + step) % CPU_SETSIZE;
    if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &chosen);
  }
  return chosen;
}

/// A child inherits the processors of the thread that starts it.
Result<ChildProcess> StartOnCpus(const Command& command, const std::vector<int>& fds,
                                 std::int64_t count) {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return Error::FromErrno("count CPUs");
  const cpu_set_t chosen = ChooseCpus(allowed, count);
  if (sched_setaffinity(0, sizeof chosen, &chosen) != 0) return Error::FromErrno("limit CPUs");
  Result<ChildProcess> child = ChildProcess::Start(command, fds);
  sched_setaffinity(0, sizeof allowed, &allowed);
  return child;
}

}  // namespace

Result<Path> FindRunsc() {
  if (std::optional<Path> runsc = FindProgram("runsc")) return *std::move(runsc);
  return Error(Code::kUnavailable, "gVisor's runsc is not installed")
      .Hint("`apt-get install runsc`, or leave out --isolation to use a microVM");
}

Container::Container(ChildProcess process, Path log)
    : process_(std::move(process)),
      exit_fd_(static_cast<int>(syscall(SYS_pidfd_open, process_.pid(), 0))),
      log_(std::move(log)) {}

Result<Container> Container::Start(const Path& bundle, const Task& task,
                                   const std::vector<UniqueFd>& stdio) {
  const Path log = bundle / "runsc.log";
  const Command command = TRY(RunscCommand(bundle, log, task));
  const std::vector<int> fds = {stdio[0].get(), stdio[1].get(), stdio[2].get()};
  ChildProcess process = TRY(StartOnCpus(command, fds, task.limits.cpus));
  Container container(std::move(process), log);
  if (!container.exit_fd_) return Error::FromErrno("watch runsc");
  return container;
}

bool Container::HasEnded() const {
  pollfd ended{.fd = exit_fd_.get(), .events = POLLIN};
  return poll(&ended, 1, 0) > 0;
}

int Container::Stop() {
  // Not unshare itself: left alive, it exits only once the kernel has emptied the namespace.
  while (!HasEnded()) {
    for (const pid_t runsc : ChildrenOf(pid())) kill(runsc, SIGKILL);
    pollfd ended{.fd = exit_fd_.get(), .events = POLLIN};
    poll(&ended, 1, 50);
  }
  return process_.Wait();
}

std::optional<std::string> Container::Failure() const {
  const Result<std::string> log = ReadFile(log_, limits::kMiB);
  // It opens the log before anything else.
  if (!log) return "runsc did not start";
  for (const std::string_view line : Words(*log, "\n")) {
    const Result<JsonDocument> entry = JsonDocument::Parse(line);
    if (entry && (*entry)["level"].String() == "error") return (*entry)["msg"].Text();
  }
  return std::nullopt;
}

}  // namespace tidegate
