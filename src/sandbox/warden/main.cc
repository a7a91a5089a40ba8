// Process 1 of a jail: `warden STAND_IN_FD PROGRAM ARGUMENT...`. It runs the program, and exits
// when that does or when tidegate hangs up on its standard input. The kernel then kills all else in
// the jail.
//
// Bubblewrap's --die-with-parent is not enough. It is armed only after the jail is set up, and
// misses a parent that was killed in the meantime.

#include <fcntl.h>
#include <linux/audit.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "sandbox/filter_program.h"

namespace {

using tidegate::FilterProgram;

int Fail(const char* action) {
  std::perror(action);
  return EXIT_FAILURE;
}

/// Refuses what reaches the host in spite of namespaces and read-only descriptors. QEMU needs none
/// of it, and its own filter leaves most of it open.
bool ShutWaysOut() {
  constexpr std::uint32_t kRefuse = SECCOMP_RET_ERRNO | EPERM;
  FilterProgram filter;
  filter.LoadArchitecture();
  filter.ReturnUnless(AUDIT_ARCH_X86_64, kRefuse);
  filter.LoadCall();
  // This takes in the x32 ABI too.
  filter.ReturnIf(BPF_JGE, tidegate::kFirstUnknownCall, SECCOMP_RET_ERRNO | ENOSYS);
  // The user's session keyring is inherited.
  filter.ReturnFor({SYS_keyctl, SYS_add_key, SYS_request_key}, kRefuse);
  // No network namespace confines vsock, and the sockets that we pass on belong to the host's.
  filter.ReturnFor({SYS_socket, SYS_bind, SYS_connect}, kRefuse);
  // To the host, the program owns the layers and the snapshot, and these need no write access.
  filter.ReturnFor(
      {SYS_chmod, SYS_fchmod, SYS_fchmodat, tidegate::kSysFchmodat2, SYS_chown, SYS_fchown,
       SYS_lchown, SYS_fchownat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
       SYS_lremovexattr, SYS_fremovexattr, SYS_utime, SYS_utimes, SYS_futimesat, SYS_utimensat},
      kRefuse);
  // The first does the above unseen by a filter. The rest are the usual ways into a kernel.
  filter.ReturnFor({SYS_io_uring_setup, SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_ptrace},
                   kRefuse);
  filter.Return(SECCOMP_RET_ALLOW);
  return filter.Install() == 0;
}

/// Has openat() with the flags O_RDWR give `fd` instead: "error number 0" reads as descriptor 0.
///
/// Before version 8.2, QEMU opens a RAM file for writing even to map it privately. This lets it map
/// a snapshot that it can only read, where a copy in memory would cost each task a tenth of a
/// second.
bool StandInForWritableFiles(int fd) {
  FilterProgram filter;
  filter.LoadCall();
  filter.ReturnUnless(SYS_openat, SECCOMP_RET_ALLOW);
  filter.LoadArgument(2);
  filter.ReturnUnless(O_RDWR, SECCOMP_RET_ALLOW);
  filter.Return(SECCOMP_RET_ERRNO | STDIN_FILENO);
  return dup2(fd, STDIN_FILENO) >= 0 && filter.Install() == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return EXIT_FAILURE;
  const int stand_in = static_cast<int>(std::strtol(argv[1], nullptr, 10));
  // The program cannot signal a process 1. This keeps it from tracing one, too.
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return Fail("warden: prctl");
  const pid_t pid = fork();
  if (pid < 0) return Fail("warden: fork");
  if (pid == 0) {
    // The line to tidegate is not the program's to hold.
    const bool has_let_go =
        stand_in >= 0 ? StandInForWritableFiles(stand_in) : dup2(STDERR_FILENO, STDIN_FILENO) >= 0;
    if (!has_let_go || !ShutWaysOut()) return Fail("warden: confine the program");
    execv(argv[2], argv + 2);
    return Fail(argv[2]);
  }
  const int program = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  if (program < 0) return Fail("warden: pidfd_open");
  std::array<pollfd, 2> ends = {
      {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = program, .events = POLLIN}}};
  if (TEMP_FAILURE_RETRY(poll(ends.data(), ends.size(), -1)) < 0) return Fail("warden: poll");
  return EXIT_SUCCESS;
}
