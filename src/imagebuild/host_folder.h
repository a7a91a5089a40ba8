#pragma once

#include "core/spool.h"
#include "imagebuild/file_tree.h"

namespace tidegate {

/// Copies a folder of the host for a sandbox to see. node_modules, .git and Python virtual
/// environments are left out at every depth, as are devices, sockets and pipes. Links are copied
/// as links, and never followed, even if the folder changes meanwhile.
Result<FileTree> ReadHostFolder(const Path& folder, Spool& spool);

}  // namespace tidegate
