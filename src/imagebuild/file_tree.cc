#include "imagebuild/file_tree.h"

#include <array>
#include <cassert>
#include <vector>

#include "core/deferred_bytes.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

class Fingerprinter {
 public:
  Status Add(std::string_view name, const FileTree& node) {
    const Content& content = node.content();
    const DeferredBytes* source = content.deferred();
    // Most files lie in the same archive as the one before.
    const bool is_new_source = source != nullptr && source->id() != source_id_;
    if (is_new_source) source_id_ = source->id();
    const std::array<std::uint64_t, 6> header = {
        (static_cast<std::uint64_t>(node.kind()) << 16U) | node.mode(),
        name.size(),
        node.children().size(),
        content.size(),
        source == nullptr ? 0 : content.offset() + 1,
        is_new_source ? source_id_.size() : 0};
    hasher_.Update({reinterpret_cast<const char*>(header.data()), sizeof header});
    hasher_.Update(name);
    if (is_new_source) hasher_.Update(source_id_);
    if (source == nullptr) {
      TRY(content.CopyTo([&](std::string_view piece) {
        hasher_.Update(piece);
        return Ok{};
      }));
    }
    for (const auto& [child_name, child] : node.children()) TRY(Add(child_name, child));
    return Ok{};
  }

  Digest Finish() { return Digest(hasher_.Finish()); }

 private:
  Hasher hasher_;
  std::string_view source_id_;
};

}  // namespace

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
  Take(path);
}

std::optional<FileTree> FileTree::Take(std::string_view path) {
  if (path.empty() || Find(path) == nullptr) return std::nullopt;
  Children& siblings = MakeDirectory(ParentOf(path)).children_;
  return std::move(siblings.extract(siblings.find(BaseName(path))).mapped());
}

Result<Digest> FingerprintOf(const FileTree& root) {
  Fingerprinter fingerprinter;
  TRY(fingerprinter.Add("", root));
  return fingerprinter.Finish();
}

Result<std::string> RealPath(const FileTree& root, std::string_view path) {
  // Names are counted rather than links, which also bounds the work that one path can cause.
  constexpr std::size_t kMostNames = 4 * limits::kPathDepth;
  std::vector<std::string> ahead;
  std::size_t names = 0;
  std::string place;
  // From the root down to `place`; null below what exists.
  std::vector<const FileTree*> nodes = {&root};
  const auto follow = [&](std::string_view text) {
    if (text.starts_with('/')) {
      place.clear();
      nodes.resize(1);
    }
    const std::vector<std::string_view> words = Words(text, "/");
    ahead.insert(ahead.end(), words.rbegin(), words.rend());
    names += words.size();
  };

  for (follow(path); !ahead.empty();) {
    if (names > kMostNames)
      return Error(Code::kUnsafeArchive, "the links on '{:.200}' lead in a circle", path);
    const std::string name = std::move(ahead.back());
    ahead.pop_back();
    if (name == "." || (name == ".." && place.empty())) continue;
    const FileTree* node = nodes.back() != nullptr ? nodes.back()->Find(name) : nullptr;
    if (name == "..") {
      place.resize(ParentOf(place).size());
      nodes.pop_back();
    } else if (node != nullptr && node->kind() == FileTree::Kind::kSymlink) {
      follow(TRY(node->content().ReadAll()));
    } else {
      place = JoinPath(place, name);
      nodes.push_back(node);
    }
  }
  return CleanPath(place).As(Code::kUnsafeArchive);
}

Result<std::string> PlaceFor(const FileTree& root, std::string_view path) {
  const std::string folder = TRY(RealPath(root, ParentOf(path)));
  return CleanPath(JoinPath(folder, BaseName(path))).As(Code::kUnsafeArchive);
}

const FileTree* FindThroughLinks(const FileTree& root, std::string_view path) {
  const Result<std::string> real = RealPath(root, path);
  return real ? root.Find(*real) : nullptr;
}

}  // namespace tidegate
