#pragma once

#include <vector>

#include "imagebuild/file_tree.h"
#include "verifier/debian/deb_archive.h"

namespace tidegate::debian {

/// The files of `packages` in one tree with a merged /usr, less manuals, translations and all
/// documentation but copyright files. A path through a link lands where the link leads, within the
/// tree. Of two files at one path, the later package's stays.
Result<FileTree> MergePackages(const std::vector<DebArchive>& packages);

}  // namespace tidegate::debian
