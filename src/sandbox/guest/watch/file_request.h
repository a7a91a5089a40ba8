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

/// Where a path leads.
struct Place {
  /// Absolute, and through no link. Past an error, by the text alone. Empty for a pipe or the like.
  std::string path;
  /// What to pass to a system call to get there.
  std::string handle;
  /// Set if `handle` is a link in /proc to this descriptor, which the call must follow.
  UniqueFd pinned;
  /// Why the call must fail, or 0.
  int error = 0;
};

/// What to do about a link at the end of a path.
enum class LastLink : std::uint8_t {
  kFollow,
  /// Unless a slash follows it, as with O_NOFOLLOW.
  kKeep,
  /// The call is about the entry of the folder, as with unlink().
  kEntry,
};

/// Resolves a path as the kernel would for `thread`, with the credentials of this process. Lets no
/// path reach this process's own files in /proc, nor any process's memory.
Place Walk(PathArgument argument, pid_t thread, LastLink last_link);

}  // namespace tidegate::guest
