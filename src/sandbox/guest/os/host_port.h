#pragma once

#include <optional>
#include <string_view>

#include "core/unique_fd.h"
#include "sandbox/wire.h"

namespace tidegate::guest {

/// The guest's end of the talk with the host. Reading throws once the host has hung up.
class HostPort {
 public:
  /// Waits until the port exists and the host is on it.
  static HostPort Connect();

  /// Blocks until the host takes it. A payload past wire::kChunkBytes goes as several frames.
  void Send(wire::Message message, std::string_view payload = {});
  /// Holds whole frames back until there are many, or until Flush() or Send(): each write is slow.
  void Queue(std::string_view frames);
  void Flush();
  /// Blocks until a frame arrives.
  wire::Frame Receive();

  /// For a caller who must not block: Read() when fd() is readable, then take Next() while it can.
  int fd() const { return device_.get(); }
  void Read();
  std::optional<wire::Frame> Next() { return incoming_.Next(); }

 private:
  explicit HostPort(UniqueFd device) : device_(std::move(device)) {}

  UniqueFd device_;
  std::string queued_;
  wire::FrameReader incoming_{wire::kTaskBytes};
};

}  // namespace tidegate::guest
