#pragma once

#include "core/digest.h"
#include "sandbox/accelerator.h"
#include "sandbox/guest_kernel.h"
#include "sandbox/task.h"

namespace tidegate {

/// Of the init that is compiled in. It shapes what a task sees, so it belongs in cache keys.
Digest GuestInitDigest();

/// Runs a task in one fresh VM, which is gone on return. Several threads may each run one.
/// If QEMU, bubblewrap or user namespaces are missing, the error says which, and how to get it.
Result<TaskOutcome> RunInMicroVm(const GuestKernel& kernel, Accelerator accelerator,
                                 const Task& task);

/// Whether a trial guest boots under KVM within 3 s. The answer is worth remembering.
bool KvmBoots(const GuestKernel& kernel);

}  // namespace tidegate
