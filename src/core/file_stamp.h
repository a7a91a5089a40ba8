#pragma once

#include <sys/stat.h>

#include <string>

#include "core/file.h"

namespace tidegate {

/// Changes when the file is written or replaced, or when a folder gains or loses a name.
inline std::string StampOf(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "absent\n";
  return fmt::format("{} {} {}.{}\n", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace tidegate
