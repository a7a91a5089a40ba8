#pragma once

// A sandbox's files are on a mount of the host, so the host compares them itself. None of the
// sandbox's processes may be alive meanwhile: that is what makes it safe to go by paths.

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "sandbox/task.h"

namespace tidegate {

/// Enough of a file's status to tell whether it was touched or replaced.
struct FileStamp {
  std::uint32_t mode = 0;
  /// Device, inode, size, and the change time, which a task cannot set.
  std::array<std::uint64_t, 5> identity{};

  bool operator==(const FileStamp&) const = default;
};

/// By relative path.
using FolderStamps = std::map<std::string, FileStamp>;

/// The files, folders and links below `folder` that the task watches. Follows no link.
Result<FolderStamps> StampFolder(const Path& folder, const Task& task);

/// Passes what has changed since `before` to the task's `on_changes`.
Status SendFolderChanges(const Path& folder, const FolderStamps& before, const Task& task);

}  // namespace tidegate
