#pragma once

#include <vector>

#include "imagebuild/file_tree.h"
#include "verifier/debian/deb_archive.h"

namespace tidegate::debian {

/// Raise it whenever the same packages would give another layer, so that cached ones are rebuilt.
inline constexpr int kRuntimeLayoutRevision = 2;

/// The root filesystem of a runtime: `packages`, what their maintainer scripts would have made of
/// them, and the places that a sandbox mounts over.
Result<FileTree> LayOutRuntime(const std::vector<DebArchive>& packages);

}  // namespace tidegate::debian
