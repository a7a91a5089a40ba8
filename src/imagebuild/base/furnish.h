#pragma once

#include "imagebuild/file_tree.h"

namespace tidegate {

/// Gives a base image what every runtime has: the sandbox's user, mount points and /node_modules.
/// Empties /app and /opt/venv, where files of the base would mix with the packages that were
/// judged.
Status FurnishBase(FileTree& root);

}  // namespace tidegate
