#pragma once

#include <vector>

#include "core/file.h"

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

}  // namespace tidegate
