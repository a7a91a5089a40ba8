#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include <cstdint>
#include <string>

#include "core/unique_fd.h"

namespace tidegate::guest {

/// A path as a thread of the task gave it.
struct PathArgument {
  /// The absolute path of the folder that `text` starts from, if it is relative.
  std::string base;
  std::string text;
  /// Set instead of both, if the thread named a file by a descriptor.
  UniqueFd file;
};

/// Our own copy of a call that changes a file, which the task can no longer alter.
struct FileRequest {
  enum class Kind : std::uint8_t {
    kOpen,
    kTruncate,
    kMakeFolder,
    kMakeNode,
    kRemove,
    kRename,
    kLink,
    kSymlink,
    kChmod,
  };

  Kind kind = Kind::kOpen;
  pid_t thread = 0;
  PathArgument path;
  /// What is renamed or linked to `path`. For kSymlink, only its text counts.
  PathArgument source;
  int flags = 0;
  /// Less the thread's umask, for a new file.
  mode_t mode = 0;
  /// The length for kTruncate, and the device for kMakeNode.
  std::uint64_t number = 0;
};

/// Throws a std::system_error with the error that the call is to fail with.
FileRequest CopyFileRequest(const seccomp_notif& call);

}  // namespace tidegate::guest
