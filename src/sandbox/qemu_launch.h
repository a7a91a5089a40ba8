#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sandbox/accelerator.h"
#include "sandbox/guest_kernel.h"
#include "sandbox/jail.h"

namespace tidegate {

/// The hardware of a microVM. It never has a network device.
struct Hardware {
  Accelerator accelerator = Accelerator::kTcg;
  std::int64_t ram_mib = 0;
  std::int64_t cpus = 1;
  /// Open files, each to be a read-only disk with the serial number wire::LayerSerial().
  std::vector<int> layers;
};

/// The static program that the guest's kernel starts.
std::string_view GuestInit();

/// Starts QEMU in its jail. The socket `port_fd` leads to the guest's init. The socket `log_fd`
/// gets the kernel's console, and whatever QEMU and bubblewrap have to say.
Result<Jail> LaunchQemu(const GuestKernel& kernel, const Hardware& machine, int port_fd,
                        int log_fd);

}  // namespace tidegate
