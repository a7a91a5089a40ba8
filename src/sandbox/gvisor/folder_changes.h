#pragma once

// A sandbox's files are on a mount of the host, so the host compares them itself. None of the
// sandbox's processes may be alive meanwhile: that is what makes it safe to go by paths.

#include "sandbox/folder_stamps.h"
#include "sandbox/task.h"

namespace tidegate {

/// The files, folders and links below `folder` that the task watches. Follows no link.
Result<FolderStamps> StampFolder(const Path& folder, const Task& task);

/// Passes what has changed since `before` to the task's `on_changes`.
Status SendFolderChanges(const Path& folder, const FolderStamps& before, const Task& task);

}  // namespace tidegate
