#pragma once

#include <set>
#include <string>

#include "core/spool.h"
#include "imagebuild/file_tree.h"

namespace tidegate {

struct HostFolder {
  FileTree files;
  /// The paths that were left out for what they are; node_modules and .git are known by name.
  std::set<std::string> left_out;
};

/// Copies a folder of the host for a sandbox to see. node_modules, .git and Python virtual
/// environments are left out at every depth, as are devices, sockets and pipes. Links are copied
/// as links, and never followed, even if the folder changes meanwhile.
Result<HostFolder> ReadHostFolder(const Path& folder, Spool& spool);

}  // namespace tidegate
