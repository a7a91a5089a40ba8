#include "sandbox/vm.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/file.h"
#include "core/json_reader.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/random.h"

namespace tidegate {
namespace {

void BoundWaits(int socket) {
  const timeval patience{.tv_sec = 60};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket, SOL_SOCKET, option, &patience, sizeof patience);
  }
}

Status SendToQemu(int socket, std::string bytes, int fd = -1) {
  iovec piece{.iov_base = bytes.data(), .iov_len = bytes.size()};
  msghdr message{.msg_iov = &piece, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  if (fd >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
  }
  if (TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == std::ssize(bytes)) return Ok{};
  return Error::FromErrno("write to QEMU");
}

}  // namespace

Result<std::string> QemuMonitor::SaveState() {
  const UniqueFd stream = TRY(StartMigration("migrate"));
  std::string state;
  TRY(ReadToEnd(stream.get(), [&](std::string_view piece) {
    state += piece;
    return Ok{};
  }));
  return state;
}

Status QemuMonitor::LoadState(std::string_view state) {
  const UniqueFd stream = TRY(StartMigration("migrate-incoming"));
  return SendToQemu(stream.get(), std::string(state));
}

Result<UniqueFd> QemuMonitor::StartMigration(std::string_view command) {
  BoundWaits(socket_.get());
  SocketPair stream = TRY(SocketPair::Create());
  BoundWaits(stream.ours.get());
  TRY(Execute("qmp_capabilities", "{}"));
  TRY(Execute("migrate-set-capabilities",
              R"({"capabilities": [{"capability": "x-ignore-shared", "state": true}]})"));
  TRY(Execute("getfd", R"({"fdname": "state"})", stream.theirs.get()));
  TRY(Execute(command, R"({"uri": "fd:state"})"));
  return std::move(stream.ours);
}

Status QemuMonitor::Execute(std::string_view command, std::string_view arguments, int fd) {
  TRY(SendToQemu(socket_.get(),
                 fmt::format(R"({{"execute": "{}", "arguments": {}}})", command, arguments), fd));
  // The greeting and events come on lines of their own, and are passed over.
  while (true) {
    const std::size_t end = unread_.find('\n');
    if (end == std::string::npos) {
      std::array<char, 1024> buffer{};
      const ssize_t size = TEMP_FAILURE_RETRY(read(socket_.get(), buffer.data(), buffer.size()));
      if (size <= 0) return Error(Code::kUnavailable, "QEMU did not answer {}", command);
      unread_.append(buffer.data(), size);
      continue;
    }
    const JsonDocument line = TRY(JsonDocument::Parse(unread_.substr(0, end)));
    unread_.erase(0, end + 1);
    if (line["return"]) return Ok{};
    if (line["error"]) {
      return Error(Code::kUnavailable, "QEMU refused {}: {}", command,
                   line["error"]["desc"].Text());
    }
  }
}

namespace {

Result<Vm> LaunchVm(const QemuInstallation& qemu, const Hardware& hardware, const Origin& origin) {
  SocketPair port = TRY(SocketPair::Create());
  SocketPair log = TRY(SocketPair::Create());
  SocketPair monitor = TRY(SocketPair::Create());
  Jail jail = TRY(LaunchQemu(qemu, hardware, origin,
                             {port.theirs.get(), log.theirs.get(), monitor.theirs.get()}));
  // Their ends close here, so that QEMU's exit shows as the end of these streams.
  return Vm{std::move(jail), GuestLink(std::move(port.ours), std::move(log.ours)),
            QemuMonitor(std::move(monitor.ours))};
}

Status AwaitReady(GuestLink& link, std::chrono::seconds patience) {
  Result<std::optional<wire::Frame>> greeting =
      link.Receive(std::chrono::steady_clock::now() + patience);
  if (!greeting) {
    // The likeliest cause has a better message than bubblewrap's own.
    TRY(TryNamespaces(TRY(FindBubblewrap())));
    return std::move(greeting).error();
  }
  if (!*greeting) return link.Failure(fmt::format("did not boot within {} s", patience.count()));
  if ((*greeting)->message != wire::Message::kReady) return link.Failure("did not get ready");
  return Ok{};
}

Status Wake(GuestLink& link) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  link.Send(wire::Message::kWake, wire::BytesOf<std::uint64_t>(now.count()) + RandomBytes(64));
  return AwaitReady(link, kBootPatience);
}

}  // namespace

Result<Vm> BootVm(const QemuInstallation& qemu, const Hardware& hardware,
                  const GuestKernel& kernel) {
  Vm vm = TRY(LaunchVm(qemu, hardware, {.kernel = &kernel}));
  TRY(AwaitReady(vm.link, kBootPatience));
  TRY(Wake(vm.link));
  return vm;
}

Result<Vm> RestoreVm(const QemuInstallation& qemu, const Hardware& hardware,
                     const SnapshotFile& snapshot) {
  Vm vm = TRY(LaunchVm(qemu, hardware, {.ram_fd = snapshot.fd()}));
  // While QEMU starts, which runs nothing until it has the state.
  const std::string state = TRY(snapshot.Verify());
  if (const Status loaded = vm.monitor.LoadState(state); !loaded) {
    return vm.link.Failure(fmt::format("was not restored ({})", loaded.error().message()));
  }
  TRY(Wake(vm.link));
  return vm;
}

Status OutrunEmulation(const QemuInstallation& qemu, Hardware hardware, const GuestKernel& kernel) {
  Vm vm = TRY(LaunchVm(qemu, hardware, {.kernel = &kernel}));
  const auto greets_within = [&](std::chrono::seconds patience) -> Result<bool> {
    const auto greeting = TRY(vm.link.Receive(std::chrono::steady_clock::now() + patience));
    return greeting && greeting->message == wire::Message::kReady;
  };
  // On an idle machine this settles it.
  if (TRY(greets_within(std::chrono::seconds(2)))) return Ok{};
  hardware.accelerator = Accelerator::kTcg;
  const Result<Vm> emulated = BootVm(qemu, hardware, kernel);
  if (TRY(greets_within(std::chrono::seconds(1)))) return Ok{};
  if (!emulated) return emulated.error();
  return vm.link.Failure("had not booted by the time that an emulated one had");
}

Result<SavedVm> BootAndSaveVm(const QemuInstallation& qemu, Hardware hardware,
                              const GuestKernel& kernel) {
  hardware.layers.clear();
  hardware.served_fd = -1;
  UniqueFd ram = TRY(CreateMemoryFile(""));
  if (ftruncate(ram.get(), hardware.ram_mib * limits::kMiB) != 0) {
    return Error::FromErrno("make room for the microVM's memory");
  }
  Vm vm = TRY(LaunchVm(qemu, hardware, {.kernel = &kernel, .ram_fd = ram.get()}));
  TRY(AwaitReady(vm.link, kBootPatience));
  std::string state = TRY(vm.monitor.SaveState());
  return SavedVm{std::move(ram), std::move(state)};
}

}  // namespace tidegate
