#pragma once

#include <cstdint>
#include <string>

#include "sandbox/guest/watch/file_request.h"

namespace tidegate::guest {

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
