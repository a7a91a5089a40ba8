#include "sandbox/guest/watch/call_supervisor.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>

#include "core/embedded.h"
#include "sandbox/call_filter.h"
#include "sandbox/guest/os/system.h"

namespace tidegate::guest {
namespace {

/// Traces a thread that waits in execve(), until its next stop.
void StopAfterExec(pid_t thread) {
  // This fails for one that we still trace, since its last execve() failed. Nobody else may trace.
  ptrace(PTRACE_SEIZE, thread, nullptr, static_cast<long>(PTRACE_O_TRACEEXEC));
}

}  // namespace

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

CallSupervisor::CallSupervisor(const wire::Scope& scope, const EvidenceLog& log)
    : log_(log), files_(scope, log) {
  // With a lease on a file, the task could hold us up when we open it.
  WriteSetting("/proc/sys/fs/leases-enable", "0");
}

UniqueFd CallSupervisor::InstallFilter() {
  // Without the second flag, a signal could have a call run again that was already carried out.
  constexpr unsigned kFlags =
      SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  return UniqueFd(
      Check(InstallCallFilter(EMBEDDED_FILE(watch_filter), kFlags), "watch system calls"));
}

void CallSupervisor::Attach(UniqueFd listener) {
  listener_ = std::move(listener);
  waiting_.clear();
}

void CallSupervisor::AnswerNext() {
  seccomp_notif call{};
  // It fails if the thread has been killed since.
  if (ioctl(fd(), SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) Answer(call);
}

void CallSupervisor::AnswerWaiting() {
  for (seccomp_notif& call : std::exchange(waiting_, {})) {
    if (ioctl(fd(), SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) == 0) Answer(call);
  }
}

void CallSupervisor::Answer(const seccomp_notif& call) {
  constexpr int kX32Bit = 0x4000'0000;
  if (call.data.arch != AUDIT_ARCH_X86_64 || call.data.nr >= kX32Bit) {
    log_.Tell(Evidence::kGap, "it made a 32-bit system call, which is refused and not looked into");
    Reply(call, ENOSYS);
  } else if (call.data.nr == SYS_execve || call.data.nr == SYS_execveat) {
    StopAfterExec(static_cast<pid_t>(call.pid));
    Reply(call, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
  } else {
    AnswerFileCall(call);
  }
}

void CallSupervisor::AnswerFileCall(const seccomp_notif& call) {
  FileRequest request;
  try {
    request = CopyFileRequest(call);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::filename_too_long) {
      log_.Tell(Evidence::kGap, "it tried to change a path that is too long to tell");
    }
    return Reply(call, error.code().value());
  }
  const auto descriptor_flags = static_cast<unsigned>(request.flags & O_CLOEXEC);
  const FileProxy::Answer answer = files_.Perform(std::move(request));
  if (answer.must_wait) return waiting_.push_back(call);
  if (!answer.opened) return Reply(call, answer.error);
  const seccomp_notif_addfd gift{.id = call.id,
                                 .flags = SECCOMP_ADDFD_FLAG_SEND,
                                 .srcfd = static_cast<unsigned>(answer.opened.get()),
                                 .newfd_flags = descriptor_flags};
  if (ioctl(fd(), SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0) Reply(call, errno);
}

void CallSupervisor::Reply(const seccomp_notif& call, int error, unsigned flags) const {
  seccomp_notif_resp reply{.id = call.id, .error = -error, .flags = flags};
  ioctl(fd(), SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

}  // namespace tidegate::guest
