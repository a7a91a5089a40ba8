#pragma once

#include <poll.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "sandbox/guest/os/host_port.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Relays between the host and the standard streams, pipes or a terminal, that a task's steps
/// share. It holds both ends of each, so none ever hangs up.
class StepStreams {
 public:
  StepStreams(HostPort& host, const wire::Task& task);

  /// The descriptors 0 to 2 of the next step.
  std::array<int, 3> ForStep() const;

  static constexpr std::size_t kWaits = 4;
  /// Passes on the input that has arrived, and says what to wait for.
  void PrepareWaits(std::span<pollfd, kWaits> waits);
  void Serve(std::span<const pollfd, kWaits> waits);
  /// Sends the output that is left, once nobody can add to it.
  void Drain();

  bool has_too_much_output() const { return has_too_much_output_; }

 private:
  /// Our end never blocks, and theirs belongs to the sandbox user.
  struct Channel {
    UniqueFd ours;
    UniqueFd theirs;
  };
  enum class Direction : std::uint8_t { kToStep, kFromStep };
  static Channel MakePipe(Direction direction);
  void OpenTerminal();
  void Resize(wire::WindowSize window) const;

  /// Whether there was anything to read.
  bool RelayOutput(const Channel& channel, wire::Message message);
  /// Until the step's side is full.
  void RelayInput();
  void TakeFrame(wire::Frame frame);
  /// A terminal is `output_` alone.
  const Channel& input() const { return has_terminal_ ? output_ : input_; }

  HostPort& host_;
  bool has_terminal_;
  Channel input_;
  Channel output_;
  Channel errors_;
  std::string pending_input_;
  std::uint64_t output_room_bytes_;
  bool has_too_much_output_ = false;
};

}  // namespace tidegate::guest
