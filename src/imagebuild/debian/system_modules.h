#pragma once

#include "imagebuild/file_tree.h"

namespace tidegate::debian {

/// Keeps npm's own modules from becoming phantom dependencies of user code.
///
/// Debian's node searches /usr/share/nodejs for every require(). So the modules move to
/// /usr/share/node_modules, which only code under /usr/share searches, and links to them follow.
/// What stays is a link for each file that libnode loads by its absolute path.
Status HideSystemModules(FileTree& root);

}  // namespace tidegate::debian
