#pragma once

#include <string>
#include <vector>

#include "imagebuild/file_tree.h"
#include "verifier/tar.h"

namespace tidegate::conda {

/// Raise it whenever the same packages would give another layer, so that cached ones are rebuilt.
inline constexpr int kPrefixLayoutRevision = 1;

struct UnpackedPackage {
  std::string name;
  std::vector<TarEntry> entries;
};

/// Lays `packages` out in `folder` of `root`, without their manuals, static libraries and tests.
/// The commands of the package `main` are linked into /usr/local/bin. Those of the others are not,
/// so that they hide none of the system's.
Status AddPrefix(const std::vector<UnpackedPackage>& packages, std::string_view main,
                 std::string_view folder, FileTree& root);

}  // namespace tidegate::conda
