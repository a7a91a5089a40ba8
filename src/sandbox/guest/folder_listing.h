#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>

#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Enough of a file's status to tell, without reading it, whether it was touched or replaced.
/// A task cannot set the change time, and copying a file out of its layer moves it.
struct Stamp {
  mode_t mode = 0;
  dev_t device = 0;
  ino_t inode = 0;
  std::int64_t changed_seconds = 0;
  std::int64_t changed_ns = 0;
  std::uint64_t size_bytes = 0;

  bool operator==(const Stamp&) const = default;
};

/// By relative path.
using FolderListing = std::map<std::string, Stamp>;

/// The files, folders and links in `scope`, and the folders on the way to them. Follows no link,
/// and throws if the way to the scope's folder has one. No process of the task may be running.
FolderListing ListFolder(const wire::Scope& scope);

}  // namespace tidegate::guest
