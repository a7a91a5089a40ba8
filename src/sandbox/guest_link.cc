#include "sandbox/guest_link.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <vector>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::size_t kLogTailBytes = 8 << 10;
constexpr std::size_t kQuotedLines = 5;

bool ShouldRetry() {
  return errno == EAGAIN || errno == EINTR;
}

std::string LastWords(std::string_view log) {
  const std::vector<std::string_view> lines = Words(log, "\r\n");
  // The stack trace after a panic says less than the lines before it.
  auto end = std::ranges::find_if(lines, [](auto line) { return Contains(line, "Kernel panic"); });
  if (end != lines.end()) ++end;
  const std::span kept(lines.begin(), end);
  return Join(kept.last(std::min(kept.size(), kQuotedLines)), " | ");
}

}  // namespace

void GuestLink::Send(wire::Message message, std::string_view payload) {
  outgoing_ += wire::EncodeFrame(message, payload);
}

void GuestLink::ForwardStdin(int fd) {
  stdin_fd_ = fd;
  if (fd < 0) Send(wire::Message::kStdin, "");
}

Result<std::optional<wire::Frame>> GuestLink::Receive(Deadline deadline) {
  while (true) {
    if (std::optional<wire::Frame> frame = incoming_.Next()) return frame;
    if (incoming_.oversized()) return Failure("sent too long a message");
    const auto left = deadline - std::chrono::steady_clock::now();
    if (left <= Deadline::duration::zero()) return std::nullopt;
    // poll() takes an int, which a distant deadline would overflow.
    const auto patience = std::min<Deadline::duration>(left, std::chrono::hours(1));
    TRY(Exchange(std::chrono::ceil<std::chrono::milliseconds>(patience)));
  }
}

Error GuestLink::Failure(std::string_view happened) {
  // Counted, because a guest that still runs can write for ever.
  for (int reads = 0; reads < 16; ++reads) {
    if (!ReadLog()) break;
  }
  const std::string words = LastWords(log_tail_);
  return Error(Code::kUnavailable, "the microVM {}{}{}", happened, words.empty() ? "" : ": ", words)
      .Hint("run `tidegate doctor` to check this machine");
}

Status GuestLink::Exchange(std::chrono::milliseconds patience) {
  const bool sending = !outgoing_.empty();
  std::array<pollfd, 4> waits = {{{.fd = log_.get(), .events = POLLIN},
                                  {.fd = port_.get(), .events = POLLIN},
                                  {.fd = sending ? port_.get() : -1, .events = POLLOUT},
                                  {.fd = sending ? -1 : stdin_fd_, .events = POLLIN}}};
  if (poll(waits.data(), waits.size(), static_cast<int>(patience.count())) < 0 && !ShouldRetry()) {
    return Error::FromErrno("wait for the microVM");
  }
  const auto& [log, port_in, port_out, input] = waits;
  if (log.revents != 0) ReadLog();
  if (port_in.revents != 0) TRY(ReadPort());
  if (port_out.revents != 0) WritePort();
  if (input.revents != 0) TRY(ReadStdin());
  return Ok{};
}

Status GuestLink::ReadPort() {
  const ssize_t size = recv(port_.get(), buffer_.data(), buffer_.size(), MSG_DONTWAIT);
  if (size < 0 && ShouldRetry()) return Ok{};
  if (size <= 0) return Failure("stopped");
  incoming_.Add(std::string_view(buffer_).substr(0, size));
  return Ok{};
}

void GuestLink::WritePort() {
  const ssize_t size =
      send(port_.get(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size >= 0) {
    outgoing_.erase(0, size);
  } else if (!ShouldRetry()) {
    // The VM is gone. ReadPort() will say so, after the frames that are still on their way.
    outgoing_.clear();
    stdin_fd_ = -1;
  }
}

Status GuestLink::ReadStdin() {
  const ssize_t size = read(stdin_fd_, buffer_.data(), buffer_.size());
  if (size < 0 && ShouldRetry()) return Ok{};
  // nohup leaves a descriptor that cannot be read, which means no input.
  if (size < 0 && errno != EBADF) return Error::FromErrno("read the standard input");
  if (size > 0) {
    Send(wire::Message::kStdin, std::string_view(buffer_).substr(0, size));
  } else {
    ForwardStdin(-1);
  }
  return Ok{};
}

bool GuestLink::ReadLog() {
  if (!log_) return false;
  const ssize_t size = recv(log_.get(), buffer_.data(), buffer_.size(), MSG_DONTWAIT);
  if (size <= 0) {
    if (size == 0 || !ShouldRetry()) log_.Close();
    return false;
  }
  log_tail_.append(buffer_, 0, size);
  if (log_tail_.size() > kLogTailBytes) log_tail_.erase(0, log_tail_.size() - kLogTailBytes);
  return true;
}

}  // namespace tidegate
