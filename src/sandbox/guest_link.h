#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"
#include "core/unique_fd.h"
#include "sandbox/wire.h"

namespace tidegate {

using Deadline = std::chrono::steady_clock::time_point;

/// The host's end of the talk with a guest. Whatever the guest does, it uses bounded memory and
/// keeps to deadlines. It reads while it writes, so that neither side can wait for the other.
class GuestLink {
 public:
  /// Takes our ends of the sockets that LaunchQemu() got.
  GuestLink(UniqueFd port, UniqueFd log) : port_(std::move(port)), log_(std::move(log)) {}

  /// Queues a frame, which goes out during Receive().
  void Send(wire::Message message, std::string_view payload);
  /// Has Receive() pass on the bytes of `fd`, as fast as the guest takes them; -1 has none.
  void ForwardStdin(int fd);
  /// The next frame, or nothing at the deadline. Fails if the VM ends.
  Result<std::optional<wire::Frame>> Receive(Deadline deadline);

  /// An error that tells what `happened` to the microVM, and quotes the end of its log.
  Error Failure(std::string_view happened);

 private:
  Status Exchange(std::chrono::milliseconds patience);
  Status ReadPort();
  void WritePort();
  Status ReadStdin();
  /// Whether there was anything to read.
  bool ReadLog();

  UniqueFd port_;
  UniqueFd log_;
  int stdin_fd_ = -1;
  wire::FrameReader incoming_{wire::kChunkBytes};
  std::string outgoing_;
  std::string log_tail_;
  std::string buffer_ = std::string(wire::kChunkBytes, '\0');
};

}  // namespace tidegate
