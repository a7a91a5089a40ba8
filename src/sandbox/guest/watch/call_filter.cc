#include "sandbox/guest/watch/call_filter.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

/// Calls from here on are newer than this file, and might change a file in a way that it misses.
constexpr std::uint32_t kFirstUnknownCall = 463;

class FilterProgram {
 public:
  void Load(std::size_t offset) { Add(BPF_LD | BPF_W | BPF_ABS, offset); }
  void Return(std::uint32_t action) { Add(BPF_RET | BPF_K, action); }
  void ReturnIf(std::uint16_t test, std::uint32_t value, std::uint32_t action) {
    Add(BPF_JMP | test | BPF_K, value, 0, 1);
    Return(action);
  }
  void ReturnUnless(std::uint32_t value, std::uint32_t action) {
    Add(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0);
    Return(action);
  }
  void ReturnFor(std::initializer_list<int> calls, std::uint32_t action) {
    for (const int call : calls) ReturnIf(BPF_JEQ, call, action);
  }
  /// Reading costs a task nothing: only an open that may change something is held up.
  void SuperviseWritingOpen(int call, std::size_t flags_argument) {
    Add(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 6);
    Load(offsetof(seccomp_data, args) + flags_argument * sizeof(std::uint64_t));
    ReturnIf(BPF_JSET, O_PATH, SECCOMP_RET_ALLOW);
    ReturnIf(BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, SECCOMP_RET_USER_NOTIF);
    Return(SECCOMP_RET_ALLOW);
  }

  UniqueFd Install() {
    const sock_fprog program{static_cast<unsigned short>(rules_.size()), rules_.data()};
    // Without the second flag, a signal could have a call run again that was already carried out.
    const long listener = syscall(
        SYS_seccomp, SECCOMP_SET_MODE_FILTER,
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program);
    return UniqueFd(static_cast<int>(Check(listener, "watch system calls")));
  }

 private:
  void Add(int code, std::size_t value, std::uint8_t if_true = 0, std::uint8_t if_false = 0) {
    rules_.push_back(
        {static_cast<std::uint16_t>(code), if_true, if_false, static_cast<std::uint32_t>(value)});
  }

  std::vector<sock_filter> rules_;
};

}  // namespace

UniqueFd InstallCallFilter() {
  FilterProgram filter;
  // The supervisor refuses the calls of other ABIs, and says so.
  filter.Load(offsetof(seccomp_data, arch));
  filter.ReturnUnless(AUDIT_ARCH_X86_64, SECCOMP_RET_USER_NOTIF);
  filter.Load(offsetof(seccomp_data, nr));
  filter.ReturnIf(BPF_JGE, kX32Bit, SECCOMP_RET_USER_NOTIF);

  filter.SuperviseWritingOpen(SYS_open, 1);
  filter.SuperviseWritingOpen(SYS_openat, 2);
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
  return filter.Install();
}

}  // namespace tidegate::guest
