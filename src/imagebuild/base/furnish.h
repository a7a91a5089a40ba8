#pragma once

#include "imagebuild/file_tree.h"

namespace tidegate {

/// What every runtime has: the empty folders that a sandbox mounts over, and /node_modules.
void AddMountPoints(FileTree& root);

/// Gives a base image those, and the sandbox's user. Empties /app and /opt/venv, where files of the
/// base would mix with the packages that were judged.
Status FurnishBase(FileTree& root);

}  // namespace tidegate
