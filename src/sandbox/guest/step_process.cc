#include "sandbox/guest/step_process.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

#include "core/target.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;
/// The kernel's own 1024 is too few for bundlers and test runners.
constexpr rlimit kOpenFiles = {65536, 65536};

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void LeaveInitBehind(const std::array<int, 3>& stdio) {
  for (int fd = 0; fd < std::ssize(stdio); ++fd) Check(dup2(stdio.at(fd), fd), "connect a pipe");
  Check(setsid(), "start a session");
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  Check(setrlimit(RLIMIT_NOFILE, &kOpenFiles), "allow more open files");
}

void DropPrivileges() {
  // The user comes last, since only root may change the groups.
  Check(setgroups(0, nullptr), "drop groups");
  Check(setgid(kSandboxUid), "change the group");
  Check(setuid(kSandboxUid), "change the user");
  Check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
}

void Execute(wire::Step step) {
  const std::vector<char*> arguments = Pointers(step.command);
  std::vector<char*> environment = Pointers(step.environment);
  // execvpe() would search our PATH instead of the step's.
  environ = environment.data();
  Check(execvp(arguments.front(), arguments.data()), "run", step.command.front());
}

}  // namespace

pid_t StartStep(const wire::Step& step, const std::string& workdir, const MemoryGroup& group,
                const std::array<int, 3>& stdio) {
  const pid_t pid = Check(fork(), "start a process");
  if (pid > 0) return pid;
  int status = kNotExecutable;
  try {
    LeaveInitBehind(stdio);
    group.Join();
    DropPrivileges();
    Check(chdir(workdir.c_str()), "enter", workdir);
    Execute(step);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_such_file_or_directory) status = kNotFound;
    const std::string line = "tidegate: " + std::string(error.what()) + "\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  }
  _exit(status);
}

}  // namespace tidegate::guest
