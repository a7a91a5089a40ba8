#pragma once

#include "sandbox/microvm.h"
#include "workflow/context.h"

namespace tidegate {

/// What this home boots microVMs with.
struct Machine {
  GuestKernel kernel;
  Accelerator accelerator;
};

/// Fetches the kernel and tries KVM the first time, and remembers both. Fails early, naming the
/// remedy, if the host cannot run a microVM.
Result<Machine> PrepareMachine(Context& context);

/// The one way for the workflow to run a task. Thread-safe; waits for a free VM slot.
Result<TaskOutcome> RunOnMachine(const Machine& machine, const Task& task);

/// Whether a trial boot under KVM succeeded on this host kernel; nothing if none was tried.
Result<std::optional<bool>> RememberedKvmTrial(const Store& store);

/// Has the next PrepareMachine() fetch Debian's current kernel.
Status ForgetGuestKernel(Context& context);

}  // namespace tidegate
