#pragma once

#include "sandbox/microvm.h"
#include "sandbox/vm.h"

namespace tidegate {

/// Restores a VM from the snapshot for this hardware, which it makes first if there is no sound
/// one. Of several threads and processes that need the same, one makes it and the others wait.
Result<Vm> RestoreFromCache(const SnapshotCache& cache, const QemuInstallation& qemu,
                            const Hardware& hardware, const KernelSource& kernel);

}  // namespace tidegate
