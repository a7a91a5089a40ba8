#include "sandbox/guest/step_process.h"

#include <sys/ioctl.h>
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
/// The kernel would write one where no watcher sees the attempt.
constexpr rlimit kNoCoreFiles = {0, 0};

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
  if (isatty(STDIN_FILENO) != 0) Check(ioctl(STDIN_FILENO, TIOCSCTTY, 0), "take the terminal");
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  Check(setrlimit(RLIMIT_NOFILE, &kOpenFiles), "allow more open files");
  Check(setrlimit(RLIMIT_CORE, &kNoCoreFiles), "forbid core files");
}

void Execute(wire::Step step) {
  const std::vector<char*> arguments = Pointers(step.command);
  std::vector<char*> environment = Pointers(step.environment);
  // execvpe() would search our PATH instead of the step's.
  environ = environment.data();
  Check(execvp(arguments.front(), arguments.data()), "run", step.command.front());
}

}  // namespace

pid_t StartStep(const wire::Step& step, const std::string& workdir, const TaskGroup& group,
                const std::array<int, 3>& stdio, const std::function<void()>& before_exec) {
  const pid_t pid = Check(fork(), "start a process");
  if (pid > 0) return pid;
  int status = kNotExecutable;
  try {
    LeaveInitBehind(stdio);
    group.Join();
    BecomeUser(kSandboxUid);
    Check(chdir(workdir.c_str()), "enter", workdir);
    before_exec();
    Execute(step);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_such_file_or_directory) status = kNotFound;
    const std::string line = "tidegate: " + std::string(error.what()) + "\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  }
  _exit(status);
}

}  // namespace tidegate::guest
