#include "sandbox/microvm.h"

#include "sandbox/guest_link.h"
#include "sandbox/host_checks.h"
#include "sandbox/qemu_launch.h"
#include "sandbox/socket_pair.h"
#include "sandbox/task_session.h"

namespace tidegate {
namespace {

/// Far above a usual boot, since emulated guests may share a busy core.
constexpr std::chrono::seconds kBootPatience(120);
constexpr std::chrono::seconds kTrialPatience(3);

/// Adds room for the kernel, its page tables and the init, so that a task meets its own limit
/// before the VM runs out.
std::int64_t RamFor(std::int64_t task_memory_mib) {
  return task_memory_mib + task_memory_mib / 32 + 160;
}

/// A guest that waits for its task.
struct ReadyVm {
  Jail jail;
  GuestLink link;
};

Result<ReadyVm> Boot(const GuestKernel& kernel, const Hardware& machine,
                     std::chrono::seconds patience) {
  SocketPair port = TRY(SocketPair::Create());
  SocketPair log = TRY(SocketPair::Create());
  Jail jail = TRY(LaunchQemu(kernel, machine, port.theirs.get(), log.theirs.get()));
  // QEMU's exit shows as the end of these streams only once it alone holds them.
  port.theirs.Close();
  log.theirs.Close();

  GuestLink link(std::move(port.ours), std::move(log.ours));
  Result<std::optional<wire::Frame>> greeting =
      link.Receive(std::chrono::steady_clock::now() + patience);
  if (!greeting) {
    // The likeliest cause has a better message than bubblewrap's own.
    TRY(TryNamespaces(TRY(FindBubblewrap())));
    return std::move(greeting).error();
  }
  if (!*greeting) return link.Failure(fmt::format("did not boot within {} s", patience.count()));
  if ((*greeting)->message != wire::Message::kReady) return link.Failure("did not get ready");
  return ReadyVm{std::move(jail), std::move(link)};
}

}  // namespace

Digest GuestInitDigest() {
  static const Digest digest = Digest::Of(GuestInit());
  return digest;
}

Result<TaskOutcome> RunInMicroVm(const GuestKernel& kernel, Accelerator accelerator,
                                 const Task& task) {
  TRY(CheckTask(task));
  const Hardware machine{.accelerator = accelerator,
                         .ram_mib = RamFor(task.limits.memory_mib),
                         .cpus = task.limits.cpus,
                         .layers = task.layers};
  ReadyVm vm = TRY(Boot(kernel, machine, kBootPatience));
  return RunTaskSession(vm.link, task);
}

bool KvmBoots(const GuestKernel& kernel) {
  const Hardware machine{.accelerator = Accelerator::kKvm, .ram_mib = RamFor(64)};
  return CanOpenKvm() && Boot(kernel, machine, kTrialPatience);
}

}  // namespace tidegate
