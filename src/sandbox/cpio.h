#pragma once

#include <span>
#include <string>

#include "core/result.h"

namespace tidegate {

struct CpioFile {
  /// A plain name: the kernel makes no parent folders.
  std::string name;
  std::string content;
  bool executable = false;
};

/// A "newc" archive of root's files, whose bytes depend on `files` alone. The kernel takes several
/// of these, one after another, as one initramfs.
Result<std::string> WriteCpio(std::span<const CpioFile> files);

}  // namespace tidegate
