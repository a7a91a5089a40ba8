#pragma once

#include "sandbox/folder_stamps.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// The files, folders and links in `scope`, and the folders on the way to them. Follows no link,
/// and throws if the way to the scope's folder has one. No process of the task may be running.
FolderStamps ListFolder(const wire::Scope& scope);

}  // namespace tidegate::guest
