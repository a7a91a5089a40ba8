#include "sandbox/guest/step_runner.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <functional>
#include <string>

#include "core/target.h"
#include "sandbox/guest/os/system.h"
#include "sandbox/wire_task.h"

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

/// Starts a step as the sandbox user, with `stdio` as its only descriptors, and as its controlling
/// terminal if they are one. The new process calls `before_exec` last. If the command cannot be
/// run, it says why on its stderr and exits with 127 or 126, as a shell would.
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

constexpr std::chrono::milliseconds kTick(100);

UniqueFd WatchChildSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(Check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for exits"));
}

}  // namespace

StepRunner::StepRunner(HostPort& host, const wire::Task& task, const TaskGroup& group,
                       const RootFilesystem& root, Watcher* watcher)
    : host_(host),
      task_(task),
      group_(group),
      root_(root),
      watcher_(watcher),
      streams_(host, task),
      child_signals_(WatchChildSignals()),
      deadline_(task.limits.wall_seconds == 0
                    ? Clock::time_point::max()
                    : Clock::now() + std::chrono::seconds(task.limits.wall_seconds)) {}

wire::Finished StepRunner::Run(const wire::Step& step) {
  host_.Send(wire::Message::kStepStarted);
  const auto start = [&](const std::function<void()>& before_exec) {
    return StartStep(step, task_.workdir, group_, streams_.ForStep(), before_exec);
  };
  wire::Finished finished = ServeUntilEnd(watcher_ ? watcher_->StartWatched(start) : start([] {}));
  const bool has_exited = finished.ending == wire::Ending::kExited;
  // When memory runs out, the kernel kills the whole group, and some of it may still be dying.
  if (watcher_ && has_exited) {
    const std::vector<pid_t> survivors = group_.FreezeAndList();
    if (group_.PassedLimit() != wire::Ending::kOutOfMemory) watcher_->NoteLeftRunning(survivors);
  }
  // Before the kill, which frees the files that have no name.
  std::optional<wire::Ending> passed = PassedStreamOrScratchLimit();
  group_.KillAll();
  streams_.Drain();
  if (!passed) passed = group_.PassedLimit();
  if (!passed) passed = PassedStreamOrScratchLimit();
  if (has_exited && passed) finished.ending = *passed;
  return finished;
}

wire::Finished StepRunner::ServeUntilEnd(pid_t pid) {
  std::array<pollfd, 1 + StepStreams::kWaits + Watcher::kWaits> waits{};
  waits.fill({.fd = -1});
  waits[0] = {.fd = child_signals_.get(), .events = POLLIN};
  const auto stream_waits = std::span(waits).subspan<1, StepStreams::kWaits>();
  const auto watcher_waits = std::span(waits).last<Watcher::kWaits>();
  Clock::time_point next_tick = Clock::now() + kTick;
  while (true) {
    streams_.PrepareWaits(stream_waits);
    if (watcher_) watcher_->PrepareWaits(watcher_waits);
    Check(TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), kTick.count())), "wait for the step");
    if (const auto passed = PassedStreamOrScratchLimit()) return {.ending = *passed};
    streams_.Serve(stream_waits);
    if (watcher_) watcher_->Serve(watcher_waits);
    if (waits[0].revents != 0) {
      if (const std::optional<std::uint8_t> status = Reap(pid)) return {.exit_status = *status};
    }

    const Clock::time_point now = Clock::now();
    if (now < next_tick) continue;
    next_tick = now + kTick;
    if (now >= deadline_) return {.ending = wire::Ending::kTimedOut};
    if (const auto passed = group_.PassedLimit()) return {.ending = *passed};
    if (watcher_) watcher_->Tick();
  }
}

std::optional<wire::Ending> StepRunner::PassedStreamOrScratchLimit() const {
  if (streams_.has_too_much_output()) return wire::Ending::kTooMuchOutput;
  if (root_.IsFull()) return wire::Ending::kOutOfScratch;
  return std::nullopt;
}

std::optional<std::uint8_t> StepRunner::Reap(pid_t pid) {
  ReadSome(child_signals_.get(), sizeof(signalfd_siginfo));
  while (true) {
    int status = 0;
    const pid_t changed = waitpid(-1, &status, WNOHANG | __WALL);
    if (changed <= 0) return std::nullopt;
    if (WIFSTOPPED(status)) {
      // Only a process that the watcher traces is told of when it stops.
      if (watcher_) watcher_->HandleStop(changed, status);
    } else if (changed == pid) {
      return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
  }
}

}  // namespace tidegate::guest
