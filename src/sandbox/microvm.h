#pragma once

#include <cstddef>

#include "core/digest.h"
#include "core/file.h"
#include "sandbox/guest_kernel.h"
#include "sandbox/task.h"

namespace tidegate {

/// Of the init that is compiled in. It shapes what a task sees, so it belongs in cache keys.
Digest GuestInitDigest();

/// A kernel that is read, and so checked, only if a VM has to boot.
struct KernelSource {
  /// Differs between kernels.
  std::string id;
  std::function<Result<GuestKernel>()> open;
};

/// Runs a task in one fresh VM, which is gone on return. Several threads may each run one.
/// If QEMU, bubblewrap or user namespaces are missing, the error says which, and how to get it.
Result<TaskOutcome> RunInMicroVm(const KernelSource& kernel, Accelerator accelerator,
                                 const Task& task);

/// Where VMs that have booted are kept between commands. Any of its files may be removed.
struct SnapshotCache {
  Path folder;
  /// On the same filesystem. A shared lock on it is held while a snapshot is made.
  Path staging;
  /// Told why, when a VM has to boot because no snapshot can be made or restored.
  std::function<void(const Error&)> on_unusable;
};

/// The same, in a VM that starts from a snapshot.
Result<TaskOutcome> RunFromSnapshot(const KernelSource& kernel, Accelerator accelerator,
                                    const SnapshotCache& cache, const Task& task);

/// Boots a trial guest under KVM, or says why not. The answer is worth remembering.
Status TryKvm(const GuestKernel& kernel);

/// Waits until fewer than `count` slots of `folder` are held, by any thread or process, and holds
/// one until the descriptor closes, as it does however this process ends.
Result<UniqueFd> TakeVmSlot(const Path& folder, std::size_t count);

}  // namespace tidegate
