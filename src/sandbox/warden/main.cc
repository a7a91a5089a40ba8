// Process 1 of a jail: `warden STAND_IN_FD PROGRAM ARGUMENT...`. It runs the program, and exits
// when that does or when tidegate hangs up on its standard input. The kernel then kills all else in
// the jail.
//
// Bubblewrap's --die-with-parent is not enough. It is armed only after the jail is set up, and
// misses a parent that was killed in the meantime.

#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "core/embedded.h"
#include "sandbox/call_filter.h"

namespace {

using tidegate::InstallCallFilter;

int Fail(const char* action) {
  std::perror(action);
  return EXIT_FAILURE;
}

/// Has openat() with the flags O_RDWR give `fd` instead.
///
/// Before version 8.2, QEMU opens a RAM file for writing even to map it privately. This lets it map
/// a snapshot that it can only read, where a copy in memory would cost each task a tenth of a
/// second.
bool StandInForWritableFiles(int fd, std::string_view filter) {
  return dup2(fd, STDIN_FILENO) >= 0 && InstallCallFilter(filter) == 0;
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
    const bool has_let_go = stand_in >= 0
                                ? StandInForWritableFiles(stand_in, EMBEDDED_FILE(stand_in_filter))
                                : dup2(STDERR_FILENO, STDIN_FILENO) >= 0;
    if (!has_let_go || InstallCallFilter(EMBEDDED_FILE(jail_filter)) != 0)
      return Fail("warden: confine the program");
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
