#include "imagebuild/debian/package_tree.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/limits.h"
#include "core/tree_path.h"
#include "imagebuild/base/real_path.h"

namespace tidegate::debian {
namespace {

using Kind = TarEntry::Kind;

/// As in dpkg, a link to a directory stands in for the directory.
Result<std::string> PlaceOf(const FileTree& root, const TarEntry& entry) {
  return entry.kind == Kind::kDirectory ? RealPath(root, entry.path) : PlaceFor(root, entry.path);
}

bool IsDocumentation(std::string_view path, Kind kind) {
  constexpr std::string_view kDocs = "usr/share/doc";
  if (IsWithin(path, kDocs)) {
    // Packages from one source share a copyright file through a link to its folder.
    return BaseName(path) != "copyright" && (kind != Kind::kSymlink || ParentOf(path) != kDocs);
  }
  constexpr std::array kDropped = {"usr/share/info", "usr/share/locale", "usr/share/man"};
  return std::ranges::any_of(kDropped, [&](const char* folder) { return IsWithin(path, folder); });
}

/// Links come first, shallowest first, so that where a path leads does not depend on which package
/// brought the link.
std::multimap<std::size_t, const TarEntry*> InPlacingOrder(
    const std::vector<DebArchive>& packages) {
  std::multimap<std::size_t, const TarEntry*> entries;
  for (const DebArchive& package : packages) {
    for (const TarEntry& entry : package.entries()) {
      const std::size_t depth = std::ranges::count(entry.path, '/');
      entries.emplace(entry.kind == Kind::kSymlink ? depth : limits::kPathDepth, &entry);
    }
  }
  return entries;
}

}  // namespace

Result<FileTree> MergePackages(const std::vector<DebArchive>& packages) {
  FileTree root;
  for (const std::string_view name : {"bin", "lib", "lib64", "sbin"}) {
    root.MakeDirectory(JoinPath("usr", name));
    root.Put(name, FileTree::Symlink(JoinPath("usr", name)));
  }
  for (const auto& [rank, entry] : InPlacingOrder(packages)) {
    const std::string path = TRY(PlaceOf(root, *entry));
    if (IsDocumentation(path, entry->kind)) continue;
    if (entry->kind == Kind::kFile) {
      root.Put(path, FileTree::File(entry->content, entry->mode));
    } else if (entry->kind == Kind::kSymlink) {
      root.Put(path, FileTree::Symlink(entry->link_target));
    } else if (root.Find(path) == nullptr) {
      root.Put(path, FileTree::Directory(entry->mode));
    }
  }
  return root;
}

}  // namespace tidegate::debian
