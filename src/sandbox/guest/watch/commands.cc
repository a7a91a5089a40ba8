#include "sandbox/guest/watch/commands.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>

#include "sandbox/guest/system.h"

namespace tidegate::guest {

void StopAfterExec(pid_t thread) {
  // This fails for one that we still trace, since its last execve() failed. Nobody else may trace.
  ptrace(PTRACE_SEIZE, thread, nullptr, static_cast<long>(PTRACE_O_TRACEEXEC));
}

void ReportExecAndResume(pid_t pid, int status, const EvidenceLog& log) {
  const int event = status >> 16;
  if (event == PTRACE_EVENT_EXEC) {
    const std::string command = CommandOf(pid);
    log.Tell(Evidence::kCommand, command);
    log.Sample("a command line", command);
  }
  const long signal_on_its_way = event == 0 ? WSTOPSIG(status) : 0;
  ptrace(PTRACE_DETACH, pid, nullptr, signal_on_its_way);
}

std::string CommandOf(pid_t pid) {
  const std::string folder = "/proc/" + std::to_string(pid);
  std::string arguments = ReadWhole(folder + "/cmdline").value_or("");
  if (arguments.ends_with('\0')) arguments.pop_back();
  const std::size_t name_bytes = std::min(arguments.find('\0'), arguments.size());
  std::ranges::replace(arguments, '\0', ' ');
  if (const auto program = ReadLink(folder + "/exe")) arguments.replace(0, name_bytes, *program);
  return arguments.empty() ? "process " + std::to_string(pid) : arguments;
}

}  // namespace tidegate::guest
