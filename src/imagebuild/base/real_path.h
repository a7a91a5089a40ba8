#pragma once

#include <string>
#include <string_view>

#include "imagebuild/file_tree.h"

namespace tidegate {

/// The clean path at which `path` ends once every link on it is followed, with `root` as "/", which
/// nothing can climb out of. It need not exist. Code::kUnsafeArchive if the links never end.
Result<std::string> RealPath(const FileTree& root, std::string_view path);

/// Where an archive's entry lands: links are followed on the way, but one of its own name is not.
Result<std::string> PlaceFor(const FileTree& root, std::string_view path);

/// What `path` leads to; null if nothing.
const FileTree* FindThroughLinks(const FileTree& root, std::string_view path);

}  // namespace tidegate
