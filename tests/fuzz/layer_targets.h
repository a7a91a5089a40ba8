#pragma once

// What the targets for layers share with the one for packages' archives.

#include <string>

#include "imagebuild/file_tree.h"

namespace tidegate::test {

/// A fuzzer would otherwise never get a changed header past its checksum.
std::string WithTarChecksums(std::string tar);

/// Written as EROFS, the tree reads back the same, and so has no name that leads elsewhere.
void ExpectReadsBack(const FileTree& tree);

}  // namespace tidegate::test
