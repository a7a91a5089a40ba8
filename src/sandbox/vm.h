#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "core/result.h"
#include "core/unique_fd.h"
#include "sandbox/guest_link.h"
#include "sandbox/qemu_launch.h"
#include "sandbox/snapshot_file.h"

namespace tidegate {

/// Moves the state of a VM's processor and devices, but not its memory, out of QEMU or into it.
/// Only for a QEMU that has not been given a task. Each wait is bounded.
class QemuMonitor {
 public:
  /// Takes our end of the socket that LaunchQemu() got.
  explicit QemuMonitor(UniqueFd socket) : socket_(std::move(socket)) {}

  /// Leaves the VM stopped, so that its RAM file stays as it is.
  Result<std::string> SaveState();
  /// The VM goes on once QEMU has read it all.
  Status LoadState(std::string_view state);

 private:
  /// Returns our end of the stream that `command` migrates through.
  Result<UniqueFd> StartMigration(std::string_view command);
  /// Waits for the reply, and passes `fd` along unless it is -1.
  Status Execute(std::string_view command, std::string_view arguments, int fd = -1);

  UniqueFd socket_;
  std::string unread_;
};

/// Far above a usual boot, since emulated guests may share a busy core.
inline constexpr std::chrono::seconds kBootPatience(120);

/// A jailed QEMU, which is gone when this is destroyed.
struct Vm {
  Jail jail;
  GuestLink link;
  QemuMonitor monitor;
};

// These two give a guest that has its own randomness and the right time, and waits for its task.
Result<Vm> BootVm(const QemuInstallation& qemu, const Hardware& hardware,
                  const GuestKernel& kernel);
/// `hardware` must be what the snapshot was made with, but for the disks.
Result<Vm> RestoreVm(const QemuInstallation& qemu, const Hardware& hardware,
                     const SnapshotFile& snapshot);

/// Fails, with QEMU's last words, unless a guest boots on `hardware` no slower than an emulated
/// one. A fixed time would tell more of how busy the machine is than of the accelerator.
Status OutrunEmulation(const QemuInstallation& qemu, Hardware hardware, const GuestKernel& kernel);

/// Boots a VM that gets no disk and no task, and saves it for WriteSnapshot().
struct SavedVm {
  UniqueFd ram;
  std::string state;
};
Result<SavedVm> BootAndSaveVm(const QemuInstallation& qemu, Hardware hardware,
                              const GuestKernel& kernel);

}  // namespace tidegate
