#include "imagebuild/file_tree.h"

#include <cassert>

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {

FileTree FileTree::Directory(std::uint32_t mode) {
  FileTree node;
  node.mode_ = static_cast<std::uint16_t>(mode & 01777);
  return node;
}

FileTree FileTree::File(Content content, std::uint32_t mode) {
  FileTree node;
  node.kind_ = Kind::kFile;
  node.mode_ = static_cast<std::uint16_t>(mode & 0777);
  node.content_ = std::move(content);
  return node;
}

FileTree FileTree::Symlink(std::string target) {
  FileTree node = File(Content(std::move(target)), 0777);
  node.kind_ = Kind::kSymlink;
  return node;
}

const FileTree* FileTree::Find(std::string_view path) const {
  if (path.empty()) return this;
  const auto [name, rest] = Cut(path, "/");
  const auto child = children_.find(name);
  return child == children_.end() ? nullptr : child->second.Find(rest);
}

FileTree& FileTree::MakeDirectory(std::string_view path) {
  if (!is_directory()) *this = FileTree();
  if (path.empty()) return *this;
  const auto [name, rest] = Cut(path, "/");
  assert(!name.empty() && name != "." && name != "..");
  auto child = children_.find(name);
  if (child == children_.end()) child = children_.emplace(name, FileTree()).first;
  return child->second.MakeDirectory(rest);
}

void FileTree::Put(std::string_view path, FileTree node) {
  const std::string_view name = BaseName(path);
  assert(!name.empty() && name != "." && name != "..");
  MakeDirectory(ParentOf(path)).children_.insert_or_assign(std::string(name), std::move(node));
}

void FileTree::Remove(std::string_view path) {
  if (Find(path) == nullptr) return;
  MakeDirectory(ParentOf(path)).children_.erase(std::string(BaseName(path)));
}

}  // namespace tidegate
