#include "sandbox/guest/watch/call_filter.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/syscall.h>

#include <cstddef>

#include "sandbox/filter_program.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

/// Reading costs a task nothing: only an open that may change something is held up.
FilterProgram SuperviseWritingOpen(std::size_t flags_argument) {
  FilterProgram filter;
  filter.LoadArgument(flags_argument);
  filter.ReturnIf(BPF_JSET, O_PATH, SECCOMP_RET_ALLOW);
  filter.ReturnIf(BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, SECCOMP_RET_USER_NOTIF);
  filter.Return(SECCOMP_RET_ALLOW);
  return filter;
}

}  // namespace

UniqueFd InstallCallFilter() {
  FilterProgram filter;
  // The supervisor refuses the calls of other ABIs, and says so.
  filter.LoadArchitecture();
  filter.ReturnUnless(AUDIT_ARCH_X86_64, SECCOMP_RET_USER_NOTIF);
  filter.LoadCall();
  filter.ReturnIf(BPF_JGE, kX32Bit, SECCOMP_RET_USER_NOTIF);

  filter.BranchFor(SYS_open, SuperviseWritingOpen(1));
  filter.BranchFor(SYS_openat, SuperviseWritingOpen(2));
  filter.ReturnFor(
      {SYS_execve,   SYS_execveat,  SYS_creat,    SYS_truncate, SYS_mkdir,   SYS_mkdirat,
       SYS_mknod,    SYS_mknodat,   SYS_unlink,   SYS_unlinkat, SYS_rmdir,   SYS_rename,
       SYS_renameat, SYS_renameat2, SYS_link,     SYS_linkat,   SYS_symlink, SYS_symlinkat,
       SYS_chmod,    SYS_fchmod,    SYS_fchmodat, kSysFchmodat2},
      SECCOMP_RET_USER_NOTIF);

  // Honest programs fall back on plain calls: these hide their arguments from a filter.
  filter.ReturnIf(BPF_JGE, kFirstUnknownCall, SECCOMP_RET_ERRNO | ENOSYS);
  filter.ReturnFor({SYS_io_uring_setup, SYS_openat2}, SECCOMP_RET_ERRNO | ENOSYS);
  // An access control list sets a file's mode.
  filter.ReturnFor({SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr}, SECCOMP_RET_ERRNO | EOPNOTSUPP);
  // These could keep the supervisor from tracing a process, or rewrite what it reads there.
  filter.ReturnFor({SYS_ptrace, SYS_process_vm_writev}, SECCOMP_RET_ERRNO | EPERM);
  filter.Return(SECCOMP_RET_ALLOW);
  // Without the second flag, a signal could have a call run again that was already carried out.
  const int listener =
      filter.Install(SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  return UniqueFd(Check(listener, "watch system calls"));
}

}  // namespace tidegate::guest
