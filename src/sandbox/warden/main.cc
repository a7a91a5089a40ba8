// Process 1 of a jail: `warden PROGRAM ARGUMENT...`. It runs the program, and exits when that does
// or when tidegate hangs up on its standard input. The kernel then kills all else in the jail.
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

namespace {

int Fail(const char* action) {
  std::perror(action);
  return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  // The program cannot signal a process 1. This keeps it from tracing one, too.
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return Fail("warden: prctl");
  const pid_t pid = fork();
  if (pid < 0) return Fail("warden: fork");
  if (pid == 0) {
    // The line to tidegate is not the program's to hold.
    if (dup2(STDERR_FILENO, STDIN_FILENO) >= 0) execv(argv[1], argv + 1);
    return Fail(argv[1]);
  }
  const int program = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  if (program < 0) return Fail("warden: pidfd_open");
  std::array<pollfd, 2> ends = {
      {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = program, .events = POLLIN}}};
  if (TEMP_FAILURE_RETRY(poll(ends.data(), ends.size(), -1)) < 0) return Fail("warden: poll");
  return EXIT_SUCCESS;
}
