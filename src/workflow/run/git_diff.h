#pragma once

#include <string>
#include <string_view>

#include "imagebuild/file_tree.h"

namespace tidegate {

/// One file's part of a patch, as `git diff --binary` would write it. The two are files or links of
/// one kind, and one of them may be null.
Result<std::string> GitDiff(std::string_view path, const FileTree* before, const FileTree* after);

}  // namespace tidegate
