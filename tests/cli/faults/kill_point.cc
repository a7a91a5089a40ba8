#include "cli/faults/kill_point.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>

namespace tidegate::test {
namespace {

bool IsRegularFile(pid_t thread, std::uint64_t fd) {
  struct stat status{};
  return stat(fmt::format("/proc/{}/fd/{}", thread, fd).c_str(), &status) == 0 &&
         S_ISREG(status.st_mode);
}

bool IsAboutToChangeAFile(pid_t thread) {
  static const std::set<std::uint64_t> changing = {
      SYS_pwrite64, SYS_fsync,    SYS_fdatasync, SYS_ftruncate, SYS_rename, SYS_renameat2,
      SYS_unlink,   SYS_unlinkat, SYS_mkdir,     SYS_rmdir,     SYS_link,   SYS_fchmod};
  __ptrace_syscall_info call{};
  ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call);
  if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return false;
  return changing.contains(call.entry.nr) ||
         (call.entry.nr == SYS_write && IsRegularFile(thread, call.entry.args[0]));
}

/// It is stopped at its first instruction.
pid_t StartTraced(Command command) {
  command.arguments.insert(command.arguments.begin(), command.program);
  const auto pointers = [](std::vector<std::string>& strings) {
    std::vector<char*> list(strings.size() + 1);
    std::ranges::transform(strings, list.begin(), [](std::string& text) { return text.data(); });
    return list;
  };
  const std::vector<char*> arguments = pointers(command.arguments);
  const std::vector<char*> environment = pointers(command.environment);
  const pid_t child = fork();
  if (child == 0) {
    const int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; ++fd) dup2(nowhere, fd);
    if (chdir(command.directory.c_str()) == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
      execve(arguments[0], arguments.data(), environment.data());
    _exit(127);
  }
  waitpid(child, nullptr, 0);
  ptrace(PTRACE_SETOPTIONS, child, 0,
         PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
  return child;
}

}  // namespace

std::size_t RunUntilKillPoint(const Command& command, std::size_t point) {
  constexpr int kAtSystemCall = SIGTRAP | 0x80;
  const pid_t child = StartTraced(command);
  ptrace(PTRACE_SYSCALL, child, 0, 0);
  std::size_t reached = 0;
  while (true) {
    int status = 0;
    const pid_t thread = waitpid(-1, &status, __WALL | __WNOTHREAD);
    if (thread < 0 || (thread == child && !WIFSTOPPED(status))) return reached;
    if (!WIFSTOPPED(status)) continue;
    const int signal = WSTOPSIG(status);
    if (signal == kAtSystemCall && IsAboutToChangeAFile(thread) && ++reached == point)
      kill(child, SIGKILL);
    const bool is_ours = signal == kAtSystemCall || signal == SIGTRAP || signal == SIGSTOP;
    ptrace(PTRACE_SYSCALL, thread, 0, is_ours ? 0 : signal);
  }
}

}  // namespace tidegate::test
