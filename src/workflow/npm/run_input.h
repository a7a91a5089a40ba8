#pragma once

#include <string>

#include "imagebuild/file_tree.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

/// Readies `copy`, the input of a run, which `files` reads: the commands of a workspace's members
/// become executable, as they do when npm links them. Returns the fingerprint of its lockfile, as
/// an image records it, or Code::kNotFound if it has none.
Result<std::string> PrepareRunInput(const ProjectFiles& files, FileTree& copy);

}  // namespace tidegate::npm
