#pragma once

#include <vector>

#include "imagebuild/file_tree.h"
#include "verifier/debian/deb_archive.h"

namespace tidegate::debian {

/// Raise it whenever the same packages would give another layer, so that cached ones are rebuilt.
inline constexpr int kRuntimeLayoutRevision = 2;

/// The root filesystem of a runtime: `packages`, the little that the plain runtime's scripts would
/// have made, and the places that a sandbox mounts over.
Result<FileTree> LayOutRuntime(const std::vector<DebArchive>& packages);

/// Adds the manuals and documents that a runtime drops, for scripts that link to them or copy them.
Status AddDocumentation(const std::vector<DebArchive>& packages, FileTree& root);

}  // namespace tidegate::debian
