#pragma once

#include <map>
#include <string>

#include "imagebuild/file_tree.h"

namespace tidegate::test {

/// A tree from paths and contents. "-> TARGET" makes a link, and "#!" starts an executable.
inline FileTree AppWith(const std::map<std::string, std::string>& files) {
  FileTree tree;
  for (const auto& [path, text] : files) {
    tree.Put(path, text.starts_with("-> ")
                       ? FileTree::Symlink(text.substr(3))
                       : FileTree::File(Content(text), text.starts_with("#!") ? 0755 : 0644));
  }
  return tree;
}

}  // namespace tidegate::test
