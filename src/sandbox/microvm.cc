#include "sandbox/microvm.h"

#include <algorithm>
#include <bit>

#include "sandbox/host_checks.h"
#include "sandbox/served_files.h"
#include "sandbox/snapshot_cache.h"
#include "sandbox/task_session.h"

namespace tidegate {
namespace {

constexpr std::chrono::seconds kTrialPatience(3);

/// Rounds up, so that few snapshots serve all limits. Then adds room for the kernel, its page
/// tables and the init, so that a task meets its own limit before the VM runs out.
std::int64_t RamFor(std::int64_t task_memory_mib) {
  const std::int64_t rounded = std::bit_ceil(std::max<std::uint64_t>(task_memory_mib, 256));
  return rounded + rounded / 32 + 160;
}

/// Boots if `cache` is null.
Result<Vm> StartVm(const KernelSource& kernel, const Hardware& hardware,
                   const SnapshotCache* cache) {
  const QemuInstallation qemu = TRY(FindQemu());
  if (cache == nullptr) return BootVm(qemu, hardware, TRY(kernel.open()));
  Result<Vm> restored = RestoreFromCache(*cache, qemu, hardware, kernel);
  if (restored) return restored;
  // As isolated, only slower. If this fails too, the snapshot was not at fault.
  Vm booted = TRY(BootVm(qemu, hardware, TRY(kernel.open())));
  if (cache->on_unusable) cache->on_unusable(restored.error());
  return booted;
}

Result<TaskOutcome> RunInNewVm(const KernelSource& kernel, Accelerator accelerator,
                               const SnapshotCache* cache, const Task& task) {
  TRY(CheckTask(task));
  Hardware hardware{.accelerator = accelerator,
                    .ram_mib = RamFor(task.limits.memory_mib),
                    .cpus = task.limits.cpus,
                    .disks = task.layers};
  UniqueFd served;
  if (!task.served.empty()) served = TRY(WriteServedDisk(task.served));
  hardware.disks.resize(wire::kDisks, -1);
  hardware.disks[wire::kServedDisk] = served.get();
  Vm vm = TRY(StartVm(kernel, hardware, cache));
  return RunTaskSession(vm.link, task);
}

}  // namespace

Digest GuestInitDigest() {
  static const Digest digest = Digest::Of(GuestInit());
  return digest;
}

Result<TaskOutcome> RunInMicroVm(const KernelSource& kernel, Accelerator accelerator,
                                 const Task& task) {
  return RunInNewVm(kernel, accelerator, nullptr, task);
}

Result<TaskOutcome> RunFromSnapshot(const KernelSource& kernel, Accelerator accelerator,
                                    const SnapshotCache& cache, const Task& task) {
  return RunInNewVm(kernel, accelerator, &cache, task);
}

bool KvmBoots(const GuestKernel& kernel) {
  const Result<QemuInstallation> qemu = FindQemu();
  const Hardware hardware{.accelerator = Accelerator::kKvm, .ram_mib = RamFor(0)};
  return qemu && CanOpenKvm() && BootVm(*qemu, hardware, kernel, kTrialPatience);
}

}  // namespace tidegate
