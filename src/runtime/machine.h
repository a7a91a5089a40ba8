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

/// What a trial boot under KVM showed.
struct KvmTrial {
  bool boots = false;
  /// Why not, with QEMU's own words.
  std::string reason;
};

/// Tries again unless a guest has booted on this host kernel. Nothing if the home has no guest
/// kernel to try with, as it fetches none.
Result<std::optional<KvmTrial>> RetryKvm(Context& context);

/// Debian's unzip, to lend to scripts. Like the kernel, it is fetched once and belongs to the home.
Result<Content> ObtainUnzip(Context& context);

/// Has Debian's current kernel and unzip fetched when they are next needed.
Status ForgetGuestKernel(Context& context);

}  // namespace tidegate
