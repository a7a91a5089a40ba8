#include "sandbox/gvisor/stream_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "core/process.h"

namespace tidegate {
namespace {

constexpr std::size_t kRelayBytes = 64 << 10;

/// Keeps one end, which does not block, in `ours`, and returns the other.
Result<UniqueFd> OpenPipe(UniqueFd& ours, bool is_input) {
  Pipe pipe = TRY(Pipe::Create());
  ours = std::move(is_input ? pipe.writing : pipe.reading);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return std::move(is_input ? pipe.reading : pipe.writing);
}

/// Nothing if there is nothing yet; empty at the end. A terminal ends with an error.
std::optional<std::string> ReadPiece(int fd) {
  std::string piece(kRelayBytes, '\0');
  const ssize_t size = read(fd, piece.data(), piece.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  piece.resize(std::max<ssize_t>(size, 0));
  return piece;
}

}  // namespace

Result<std::vector<UniqueFd>> StreamRelay::Open(const Path& bundle) {
  std::vector<UniqueFd> theirs;
  theirs.push_back(TRY(OpenPipe(input_, true)));
  theirs.push_back(TRY(OpenPipe(output_, false)));
  theirs.push_back(TRY(OpenPipe(errors_, false)));
  if (task_.terminal || source_ < 0) input_.Close();
  if (task_.terminal) TRY(ListenForTerminal(bundle));
  return theirs;
}

Status StreamRelay::ListenForTerminal(const Path& bundle) {
  // The bundle's own path may be too long for a socket's.
  const UniqueFd folder(open(bundle.c_str(), O_PATH | O_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}/{}", folder.get(), kConsoleSocket);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  unlink(path.c_str());
  listener_ = UniqueFd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), 1) != 0) {
    return Error::FromErrno("listen for gVisor's terminal");
  }
  return Ok{};
}

Status StreamRelay::ReceiveTerminal() {
  const UniqueFd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  listener_.Close();
  std::array<char, 64> name{};
  iovec data{name.data(), name.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const bool received = recvmsg(connection.get(), &message, MSG_CMSG_CLOEXEC) > 0;
  const cmsghdr* header = received ? CMSG_FIRSTHDR(&message) : nullptr;
  if (!header) return Error(Code::kUnavailable, "gVisor handed over no terminal");
  int master = -1;
  std::memcpy(&master, CMSG_DATA(header), sizeof master);
  output_ = UniqueFd(master);
  fcntl(master, F_SETFL, O_NONBLOCK);
  input_ = UniqueFd(fcntl(master, F_DUPFD_CLOEXEC, 0));
  return Ok{};
}

void StreamRelay::ForwardSize() {
  const TerminalSize size = task_.terminal();
  if (std::exchange(size_, size) == size) return;
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ioctl(output_.get(), TIOCSWINSZ, &window);
}

Status StreamRelay::Pump(int wake_fd, int patience_ms) {
  const bool is_sending = !pending_input_.empty();
  std::array<pollfd, 6> waits = {{{.fd = output_.get(), .events = POLLIN},
                                  {.fd = errors_.get(), .events = POLLIN},
                                  {.fd = input_ && !is_sending ? source_ : -1, .events = POLLIN},
                                  {.fd = is_sending ? input_.get() : -1, .events = POLLOUT},
                                  {.fd = listener_.get(), .events = POLLIN},
                                  {.fd = wake_fd, .events = POLLIN}}};
  if (poll(waits.data(), waits.size(), patience_ms) < 0 && errno != EINTR) {
    return Error::FromErrno("wait for gVisor");
  }
  const auto& [output, errors, source, input, listener, wake] = waits;
  if (output.revents != 0) TRY(RelayOutput(output_, task_.on_stdout));
  if (errors.revents != 0) TRY(RelayOutput(errors_, task_.on_stderr));
  if (source.revents != 0) ReadInput();
  if (input.revents != 0) WriteInput();
  if (listener.revents != 0) TRY(ReceiveTerminal());
  if (task_.terminal && !listener_) ForwardSize();
  return Ok{};
}

Status StreamRelay::Drain() {
  while (TRY(RelayOutput(output_, task_.on_stdout))) {
  }
  while (TRY(RelayOutput(errors_, task_.on_stderr))) {
  }
  return Ok{};
}

bool StreamRelay::IsPastOutputLimit() const {
  return task_.limits.output_bytes > 0 && output_bytes_ > task_.limits.output_bytes;
}

Result<bool> StreamRelay::RelayOutput(UniqueFd& from, const Sink& sink) {
  if (!from || IsPastOutputLimit()) return false;
  std::optional<std::string> piece = ReadPiece(from.get());
  if (piece && piece->empty()) from.Close();
  if (!piece || piece->empty()) return false;
  output_bytes_ += piece->size();
  if (IsPastOutputLimit())
    piece->resize(piece->size() - (output_bytes_ - task_.limits.output_bytes));
  if (sink) TRY(sink(*piece));
  return true;
}

void StreamRelay::ReadInput() {
  std::optional<std::string> piece = ReadPiece(source_);
  if (!piece) return;
  pending_input_ = *std::move(piece);
  if (!pending_input_.empty()) return;
  source_ = -1;
  if (task_.terminal) {
    // Ctrl-D is a terminal's only way to say so.
    pending_input_ = "\x04";
  } else {
    input_.Close();
  }
}

void StreamRelay::WriteInput() {
  const ssize_t size = write(input_.get(), pending_input_.data(), pending_input_.size());
  if (size >= 0) {
    pending_input_.erase(0, size);
  } else if (errno != EAGAIN && errno != EINTR) {
    pending_input_.clear();
    input_.Close();
  }
}

}  // namespace tidegate
