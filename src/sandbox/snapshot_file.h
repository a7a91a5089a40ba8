#pragma once

// A VM that has booted and knows no task, as one sparse file: its memory, which QEMU maps in place,
// then the state of its devices, then a trailer with the sizes and a checksum.
//
// The checksum is a CRC, against a power cut or a failing disk. A hash would take longer than the
// restore, and stop nobody: whoever can write to the home can write a new trailer too.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate {

/// Replaces `path`, staging the file in `staging`. `ram_fd` holds a whole number of pages.
Status WriteSnapshot(const Path& path, const Path& staging, int ram_fd, std::string_view state);

class SnapshotFile {
 public:
  /// Reads the trailer alone.
  static Result<SnapshotFile> Open(const Path& path);

  /// Read-only.
  int fd() const { return file_.get(); }
  /// Checks the whole file, and returns the state of the devices.
  Result<std::string> Verify() const;

 private:
  friend Status WriteSnapshot(const Path& path, const Path& staging, int ram_fd,
                              std::string_view state);
  struct Trailer {
    std::uint64_t ram_bytes = 0;
    std::uint32_t state_bytes = 0;
    std::uint32_t checksum = 0;
  };
  SnapshotFile(UniqueFd file, Trailer trailer) : file_(std::move(file)), trailer_(trailer) {}

  UniqueFd file_;
  Trailer trailer_;
};

}  // namespace tidegate
