#include "sandbox/vm.h"

#include "core/limits.h"
#include "core/random.h"
#include "sandbox/socket_pair.h"

namespace tidegate {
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

Result<Vm> BootVm(const QemuInstallation& qemu, const Hardware& hardware, const GuestKernel& kernel,
                  std::chrono::seconds patience) {
  Vm vm = TRY(LaunchVm(qemu, hardware, {.kernel = &kernel}));
  TRY(AwaitReady(vm.link, patience));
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

Result<SavedVm> BootAndSaveVm(const QemuInstallation& qemu, Hardware hardware,
                              const GuestKernel& kernel) {
  hardware.disks.clear();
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
