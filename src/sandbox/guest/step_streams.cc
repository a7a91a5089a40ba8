#include "sandbox/guest/step_streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/ttydefaults.h>

#include <cstdlib>
#include <limits>

#include "core/target.h"
#include "sandbox/guest/os/system.h"

namespace tidegate::guest {

StepStreams::StepStreams(HostPort& host, const wire::Task& task)
    : host_(host),
      has_terminal_(task.has_terminal),
      output_room_bytes_(task.limits.output_bytes == 0 ? std::numeric_limits<std::uint64_t>::max()
                                                       : task.limits.output_bytes) {
  if (has_terminal_) {
    OpenTerminal();
    Resize(task.window);
  } else {
    input_ = MakePipe(Direction::kToStep);
    output_ = MakePipe(Direction::kFromStep);
    errors_ = MakePipe(Direction::kFromStep);
  }
}

StepStreams::Channel StepStreams::MakePipe(Direction direction) {
  int ends[2];
  Check(pipe2(ends, O_CLOEXEC), "create a pipe");
  Channel pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
  if (direction == Direction::kToStep) std::swap(pipe.ours, pipe.theirs);
  Check(fcntl(pipe.ours.get(), F_SETFL, O_NONBLOCK), "set up a pipe");
  // Opening /dev/stdout checks the owner of the pipe.
  Check(fchown(pipe.theirs.get(), kSandboxUid, kSandboxUid), "hand over a pipe");
  return pipe;
}

void StepStreams::OpenTerminal() {
  output_.ours = Open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  Check(unlockpt(output_.ours.get()), "unlock the terminal");
  output_.theirs = UniqueFd(Check(
      ioctl(output_.ours.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open the terminal"));
  Check(fchown(output_.theirs.get(), kSandboxUid, kSandboxUid), "hand over the terminal");
}

void StepStreams::Resize(wire::WindowSize window) const {
  const winsize size{.ws_row = window.rows, .ws_col = window.columns};
  Check(ioctl(output_.ours.get(), TIOCSWINSZ, &size), "resize the terminal");
}

std::array<int, 3> StepStreams::ForStep() const {
  const std::array stdio = {input().theirs.get(), output_.theirs.get(),
                            (has_terminal_ ? output_ : errors_).theirs.get()};
  // An earlier step may have left them non-blocking.
  for (const int fd : stdio) Check(fcntl(fd, F_SETFL, 0), "set up a stream");
  return stdio;
}

void StepStreams::PrepareWaits(std::span<pollfd, kWaits> waits) {
  RelayInput();
  // Leaving the port unread while the step does not take its input is what holds the host back.
  const bool backed_up = !pending_input_.empty();
  waits[0] = {.fd = output_.ours.get(), .events = POLLIN};
  waits[1] = {.fd = errors_.ours.get(), .events = POLLIN};
  waits[2] = {.fd = backed_up ? -1 : host_.fd(), .events = POLLIN};
  waits[3] = {.fd = backed_up ? input().ours.get() : -1, .events = POLLOUT};
}

void StepStreams::Serve(std::span<const pollfd, kWaits> waits) {
  if (waits[0].revents != 0) RelayOutput(output_, wire::Message::kStdout);
  if (waits[1].revents != 0) RelayOutput(errors_, wire::Message::kStderr);
  if (waits[2].revents != 0) host_.Read();
}

void StepStreams::Drain() {
  while (RelayOutput(output_, wire::Message::kStdout) ||
         (errors_.ours && RelayOutput(errors_, wire::Message::kStderr))) {
  }
}

bool StepStreams::RelayOutput(const Channel& channel, wire::Message message) {
  const std::string bytes = ReadSome(channel.ours.get(), wire::kChunkBytes);
  const std::string_view kept = std::string_view(bytes).substr(0, output_room_bytes_);
  output_room_bytes_ -= kept.size();
  if (kept.size() < bytes.size()) has_too_much_output_ = true;
  if (!kept.empty()) host_.Send(message, kept);
  return !bytes.empty();
}

void StepStreams::RelayInput() {
  while (true) {
    while (pending_input_.empty()) {
      std::optional<wire::Frame> frame = host_.Next();
      if (!frame) return;
      TakeFrame(*std::move(frame));
    }
    const ssize_t size = write(input().ours.get(), pending_input_.data(), pending_input_.size());
    if (size < 0 && errno == EAGAIN) return;
    pending_input_.erase(0, Check(size, "pass on the standard input"));
  }
}

void StepStreams::TakeFrame(wire::Frame frame) {
  if (frame.message == wire::Message::kResize) {
    std::string_view payload = frame.payload;
    Resize(wire::Take<wire::WindowSize>(payload).value());
  } else if (!frame.payload.empty()) {
    pending_input_ = std::move(frame.payload);
  } else if (has_terminal_) {
    pending_input_ = std::string(1, CEOF);
  } else {
    input_.ours.Close();
  }
}

}  // namespace tidegate::guest
