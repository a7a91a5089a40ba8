#pragma once

#include <chrono>

#include "sandbox/guest_link.h"
#include "sandbox/qemu_launch.h"
#include "sandbox/qemu_monitor.h"
#include "sandbox/snapshot_file.h"

namespace tidegate {

/// Far above a usual boot, since emulated guests may share a busy core.
inline constexpr std::chrono::seconds kBootPatience(120);

/// A jailed QEMU, which is gone when this is destroyed.
struct Vm {
  Jail jail;
  GuestLink link;
  QemuMonitor monitor;
};

// These two give a guest that has its own randomness and the right time, and waits for its task.
Result<Vm> BootVm(const QemuInstallation& qemu, const Hardware& hardware, const GuestKernel& kernel,
                  std::chrono::seconds patience = kBootPatience);
/// `hardware` must be what the snapshot was made with, but for the disks.
Result<Vm> RestoreVm(const QemuInstallation& qemu, const Hardware& hardware,
                     const SnapshotFile& snapshot);

/// Boots a VM that gets no disk and no task, and saves it for WriteSnapshot().
struct SavedVm {
  UniqueFd ram;
  std::string state;
};
Result<SavedVm> BootAndSaveVm(const QemuInstallation& qemu, Hardware hardware,
                              const GuestKernel& kernel);

}  // namespace tidegate
