#pragma once

#include "pipeline/context.h"
#include "sandbox/microvm.h"

namespace tidegate {

/// What this home boots microVMs with.
struct Machine {
  KernelSource kernel;
  Accelerator accelerator = Accelerator::kTcg;
  /// Nothing if every task is to boot its own VM.
  std::optional<SnapshotCache> snapshots;
  /// The folder of lock files, and how many of them there are.
  Path slots;
  std::size_t max_vms = 1;
};

/// Fetches the kernel and tries KVM the first time, and remembers both. Fails early, naming the
/// remedy, if the host cannot run a microVM. The machine must not outlive `context`.
Result<Machine> PrepareMachine(Context& context);

/// The one way for the workflow to run a task. Thread-safe; waits for a free VM slot.
Result<TaskOutcome> RunOnMachine(const Machine& machine, const MayRun& admitted, const Task& task);

/// Whether a trial boot under KVM succeeded on this host kernel; nothing if none was tried.
Result<std::optional<bool>> RememberedKvmTrial(const Store& store);

/// Debian's unzip, to lend to scripts. Like the kernel, it is fetched once and belongs to the home.
Result<Content> ObtainUnzip(Context& context);

/// Has Debian's current kernel and unzip fetched when they are next needed.
Status ForgetGuestKernel(Context& context);

}  // namespace tidegate
