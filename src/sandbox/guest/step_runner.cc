#include "sandbox/guest/step_runner.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "core/target.h"
#include "sandbox/guest/step_process.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

UniqueFd WatchChildSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(Check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for exits"));
}

void KillAllOthers() {
  // The kernel lets no fork slip past this, and every orphan becomes our child.
  kill(-1, SIGKILL);
  while (waitpid(-1, nullptr, __WALL) > 0) {
  }
}

}  // namespace

StepRunner::Pipe::Pipe(Direction direction) {
  int ends[2];
  Check(pipe2(ends, O_CLOEXEC), "create a pipe");
  ours = UniqueFd(ends[0]);
  theirs = UniqueFd(ends[1]);
  if (direction == Direction::kToStep) std::swap(ours, theirs);
  Check(fcntl(ours.get(), F_SETFL, O_NONBLOCK), "set up a pipe");
  // Opening /dev/stdout checks the owner of the pipe.
  Check(fchown(theirs.get(), kSandboxUid, kSandboxUid), "hand over a pipe");
}

StepRunner::StepRunner(HostPort& host, const MemoryGroup& group, std::string workdir)
    : host_(host),
      group_(group),
      workdir_(std::move(workdir)),
      child_signals_(WatchChildSignals()) {}

int StepRunner::Run(const wire::Step& step) {
  const Pipe out(Pipe::Direction::kFromStep);
  const Pipe err(Pipe::Direction::kFromStep);
  // An earlier step may have left it non-blocking.
  Check(fcntl(input_.theirs.get(), F_SETFL, 0), "set up a pipe");
  host_.Send(wire::Message::kStepStarted);
  const pid_t pid =
      StartStep(step, workdir_, group_, {input_.theirs.get(), out.theirs.get(), err.theirs.get()});
  const int status = RelayUntilExit(pid, out, err);
  KillAllOthers();
  while (RelayOutput(out, wire::Message::kStdout) || RelayOutput(err, wire::Message::kStderr)) {
  }
  return status;
}

int StepRunner::RelayUntilExit(pid_t pid, const Pipe& out, const Pipe& err) {
  // We hold both ends of each pipe, so none of them hangs up, and only the exit ends this loop.
  while (true) {
    RelayInput();
    // Leaving the port unread while the step does not take its input is what holds the host back.
    const bool backed_up = !pending_input_.empty();
    std::array<pollfd, 5> waits = {{{.fd = out.ours.get(), .events = POLLIN},
                                    {.fd = err.ours.get(), .events = POLLIN},
                                    {.fd = child_signals_.get(), .events = POLLIN},
                                    {.fd = backed_up ? -1 : host_.fd(), .events = POLLIN},
                                    {.fd = backed_up ? input_.ours.get() : -1, .events = POLLOUT}}};
    Check(TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1)), "wait for the step");
    const auto& [output, errors, exits, port, room_for_input] = waits;
    if (output.revents != 0) RelayOutput(out, wire::Message::kStdout);
    if (errors.revents != 0) RelayOutput(err, wire::Message::kStderr);
    if (port.revents != 0) host_.Read();
    if (exits.revents == 0) continue;
    if (const std::optional<int> status = Reap(pid)) return *status;
  }
}

bool StepRunner::RelayOutput(const Pipe& pipe, wire::Message message) {
  const std::string bytes = ReadSome(pipe.ours.get(), wire::kChunkBytes);
  if (!bytes.empty()) host_.Send(message, bytes);
  return !bytes.empty();
}

void StepRunner::RelayInput() {
  while (input_.ours) {
    if (pending_input_.empty()) {
      std::optional<wire::Frame> frame = host_.Next();
      if (!frame) return;
      pending_input_ = std::move(frame->payload);
    }
    if (pending_input_.empty()) {
      input_.ours.Close();
      return;
    }
    const ssize_t size = write(input_.ours.get(), pending_input_.data(), pending_input_.size());
    if (size < 0 && errno == EAGAIN) return;
    pending_input_.erase(0, Check(size, "pass on the standard input"));
  }
}

std::optional<int> StepRunner::Reap(pid_t pid) {
  ReadSome(child_signals_.get(), sizeof(signalfd_siginfo));
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return std::nullopt;
    if (ended == pid) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

}  // namespace tidegate::guest
