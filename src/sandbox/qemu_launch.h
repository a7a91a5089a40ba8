#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "sandbox/guest_kernel.h"
#include "sandbox/jail.h"
#include "sandbox/task.h"

namespace tidegate {

/// The files of the host that QEMU needs to run a microVM.
struct QemuInstallation {
  Path program;
  Path bios;
  /// Libraries, modules and firmware, the BIOS among them, where QEMU will look for them.
  std::vector<Path> support_files;
};

/// Finds QEMU in PATH. If it is missing, the error says how to get it.
Result<QemuInstallation> FindQemu();

/// The hardware of a microVM. It never has a network device.
struct Hardware {
  Accelerator accelerator = Accelerator::kTcg;
  std::int64_t ram_mib = 0;
  std::int64_t cpus = 1;
  /// Open files for the two read-only disks. A disk without any is empty, and no smaller than one
  /// that may take its place in a restored VM.
  std::vector<int> layers;
  int served_fd = -1;
};

/// What a VM starts from.
struct Origin {
  /// To boot. Without one, the VM waits for its monitor to bring in the state of a snapshot.
  const GuestKernel* kernel = nullptr;
  /// The file of the VM's memory, or -1 for none. A VM that boots writes to it. One that is
  /// restored keeps its writes to itself, so a read-only descriptor will do.
  int ram_fd = -1;
};

/// Sockets for QEMU to hold.
struct Channels {
  /// Leads to the guest's init.
  int port_fd = -1;
  /// Gets the kernel's console, and whatever QEMU and bubblewrap have to say.
  int log_fd = -1;
  int monitor_fd = -1;
};

/// The static program that the guest's kernel starts.
std::string_view GuestInit();

/// Starts QEMU in its jail.
Result<Jail> LaunchQemu(const QemuInstallation& qemu, const Hardware& hardware,
                        const Origin& origin, const Channels& channels);

}  // namespace tidegate
