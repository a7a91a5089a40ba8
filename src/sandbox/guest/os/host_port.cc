#include "sandbox/guest/os/host_port.h"

#include <fcntl.h>
#include <poll.h>

#include "sandbox/guest/os/system.h"

namespace tidegate::guest {
namespace {

/// Nothing until the driver, which works in the background, has found the port and the host.
UniqueFd OpenConnectedPort() {
  for (const std::string& name : NamesIn("/dev")) {
    if (!name.starts_with("vport")) continue;
    UniqueFd device(open(("/dev/" + name).c_str(), O_RDWR | O_CLOEXEC));
    pollfd state{.fd = device.get(), .events = POLLOUT};
    if (poll(&state, 1, 0) > 0 && state.revents == POLLOUT) return device;
  }
  return {};
}

}  // namespace

HostPort HostPort::Connect() {
  constexpr int kAttempts = 6000;
  constexpr int kPauseMicroseconds = 5000;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (UniqueFd device = OpenConnectedPort()) return HostPort(std::move(device));
    usleep(kPauseMicroseconds);
  }
  throw std::runtime_error("found no port to the host");
}

void HostPort::Send(wire::Message message, std::string_view payload) {
  do {
    const std::string_view chunk = payload.substr(0, wire::kChunkBytes);
    queued_ += wire::EncodeFrame(message, chunk);
    Flush();
    payload.remove_prefix(chunk.size());
  } while (!payload.empty());
}

void HostPort::Queue(std::string_view frames) {
  queued_ += frames;
  if (queued_.size() >= wire::kChunkBytes) Flush();
}

void HostPort::Flush() {
  WriteAll(device_.get(), queued_);
  queued_.clear();
}

wire::Frame HostPort::Receive() {
  while (true) {
    if (std::optional<wire::Frame> frame = Next()) return *std::move(frame);
    Read();
  }
}

void HostPort::Read() {
  const std::string bytes = ReadSome(device_.get(), wire::kChunkBytes);
  if (bytes.empty()) throw std::runtime_error("the host hung up");
  incoming_.Add(bytes);
}

}  // namespace tidegate::guest
