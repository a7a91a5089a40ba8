#pragma once

// How both sandboxes tell what a task changed: by comparing two listings of its folder.

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace tidegate {

/// Enough of a file's status to tell, without reading it, whether it was touched or replaced.
/// A task cannot set the change time, and copying a file out of its layer moves it.
struct FileStamp {
  static FileStamp Of(const struct stat& status) {
    // The status of a folder moves with its entries, which are compared one by one.
    if (S_ISDIR(status.st_mode)) return {.mode = S_IFDIR};
    return {.mode = status.st_mode,
            .device = status.st_dev,
            .inode = status.st_ino,
            .changed_seconds = status.st_ctim.tv_sec,
            .changed_ns = status.st_ctim.tv_nsec,
            .size_bytes = static_cast<std::uint64_t>(status.st_size)};
  }
  bool operator==(const FileStamp&) const = default;

  mode_t mode = 0;
  dev_t device = 0;
  ino_t inode = 0;
  std::int64_t changed_seconds = 0;
  std::int64_t changed_ns = 0;
  std::uint64_t size_bytes = 0;
};

/// By relative path.
using FolderStamps = std::map<std::string, FileStamp>;

/// 0 for a path that is not listed.
inline mode_t TypeAt(const FolderStamps& stamps, const std::string& path) {
  const auto found = stamps.find(path);
  return found == stamps.end() ? 0 : found->second.mode & S_IFMT;
}

/// What lay below a removed folder goes with it, unmentioned.
inline std::set<std::string> PathsThatDiffer(const FolderStamps& before,
                                             const FolderStamps& after) {
  std::set<std::string> paths;
  for (const auto& [path, stamp] : before) {
    if (after.contains(path)) continue;
    const std::size_t slash = path.rfind('/');
    if (slash == std::string::npos || TypeAt(after, path.substr(0, slash)) == S_IFDIR) {
      paths.insert(path);
    }
  }
  for (const auto& [path, stamp] : after) {
    const auto old = before.find(path);
    if (old == before.end() || old->second != stamp) paths.insert(path);
  }
  return paths;
}

}  // namespace tidegate
