#pragma once

// The host's picture of a sandbox's /app, less what the image put there.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"

namespace tidegate {

void ApplyChanges(const std::vector<Change>& changes, FileTree& tree);

/// The file or link that a change leaves behind.
FileTree NodeOf(const Change& change);

/// Whether two files or links have the same kind, mode and bytes.
Result<bool> AreSame(const FileTree& a, const FileTree& b);
/// The same, whatever their modes.
Result<bool> HaveSameBytes(const FileTree& a, const FileTree& b);
Result<Digest> DigestOf(const FileTree& node);

/// Whether tools keep packages or caches under this name.
bool IsCache(std::string_view name);

/// How many paths a message names before it only counts the rest.
inline constexpr std::size_t kMostPathsNamed = 8;

/// Calls `visit` for all below `folder`, which is at `path`, and enters the folders for which it
/// returns true.
using TreeVisitor = std::function<bool(const std::string& path, const FileTree& node)>;
void WalkTree(const FileTree& folder, std::string_view path, const TreeVisitor& visit);

/// Whether any name in `path` is one that git takes for ".git" on some filesystem.
bool IsInGitFolder(std::string_view path);

/// The target of the link at a path; nothing if no link is there, and an error if that is unknown.
using LinkReader = std::function<Result<std::optional<std::string>>(const std::string& path)>;
Result<std::optional<std::string>> ReadLinkIn(const FileTree& tree, const std::string& path);

/// Whether the link at `path` leads to a place below the root and outside .git, through any other
/// links. `read_link` is asked about every step of the way.
bool LinkStaysInside(const LinkReader& read_link, std::string_view path);

}  // namespace tidegate
