#pragma once

// The host's picture of a sandbox's /app, less what the image put there.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"

namespace tidegate {

void ApplyChanges(const std::vector<Change>& changes, FileTree& tree);

/// The file or link that a change leaves behind.
FileTree NodeOf(const Change& change);

/// Whether two files or links have the same kind, mode and bytes.
Result<bool> AreSame(const FileTree& a, const FileTree& b);

/// Calls `visit` for all below `folder`, which is at `path`, and enters the folders for which it
/// returns true.
using TreeVisitor = std::function<bool(const std::string& path, const FileTree& node)>;
void WalkTree(const FileTree& folder, std::string_view path, const TreeVisitor& visit);

/// Whether any name in `path` is one that git takes for ".git" on some filesystem.
bool IsInGitFolder(std::string_view path);

/// Whether the link at `path` leads to a place in `tree` outside .git, through any other links.
bool LinkStaysInside(const FileTree& tree, std::string_view path);

}  // namespace tidegate
