#include "sandbox/guest/watch/call_supervisor.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "sandbox/guest/system.h"
#include "sandbox/guest/watch/call_filter.h"
#include "sandbox/guest/watch/commands.h"

namespace tidegate::guest {

CallSupervisor::CallSupervisor(const wire::Scope& scope, const EvidenceLog& log)
    : log_(log), files_(scope, log) {
  // With a lease on a file, the task could hold us up when we open it.
  WriteSetting("/proc/sys/fs/leases-enable", "0");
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
