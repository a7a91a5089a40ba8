#pragma once

#include "imagebuild/file_tree.h"
#include "resolver/project_files.h"

namespace tidegate {

/// A project that lies in `tree`, which must outlive the result. No link is followed, and `folder`
/// is only for messages.
ProjectFiles FilesIn(const FileTree& tree, const Path& folder);

}  // namespace tidegate
