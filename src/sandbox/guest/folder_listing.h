#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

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

/// The files, folders and links below `folder`, except `left_out` and all below those. Follows no
/// link, and throws if the way to `folder` has one. No other process may be running.
FolderListing ListFolder(const std::string& folder, const std::vector<std::string>& left_out);

}  // namespace tidegate::guest
