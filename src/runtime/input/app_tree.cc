#include "runtime/input/app_tree.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

/// As in Linux.
constexpr int kMaxLinksFollowed = 40;

/// After a name, ".." means the parent of wherever that name leads, which text cannot tell.
bool ClimbsAfterDescending(std::string_view target) {
  std::vector<std::string_view> names = Words(target, "/");
  std::erase(names, ".");
  return !std::ranges::is_partitioned(names, [](std::string_view name) { return name == ".."; });
}

struct Link {
  std::string path;
  std::string target;
};

/// The shortest start of `path` that is a link.
Result<std::optional<Link>> FirstLinkOn(const LinkReader& read_link, std::string_view path) {
  std::string start;
  for (const std::string_view name : Words(path, "/")) {
    start = JoinPath(start, name);
    if (const std::optional<std::string> target = TRY(read_link(start)))
      return Link{start, *target};
  }
  return std::nullopt;
}

}  // namespace

FileTree NodeOf(const Change& change) {
  if (change.kind == Change::Kind::kSymlink) return FileTree::Symlink(change.link_target);
  return FileTree::File(change.content, change.executable ? 0755 : 0644);
}

void ApplyChanges(const std::vector<Change>& changes, FileTree& tree) {
  for (const Change& change : changes) {
    if (change.kind == Change::Kind::kRemoved) {
      tree.Remove(change.path);
    } else if (change.kind == Change::Kind::kDirectory) {
      tree.MakeDirectory(change.path);
    } else {
      tree.Put(change.path, NodeOf(change));
    }
  }
}

Result<bool> AreSame(const FileTree& a, const FileTree& b) {
  return a.mode() == b.mode() && TRY(HaveSameBytes(a, b));
}

Result<bool> HaveSameBytes(const FileTree& a, const FileTree& b) {
  const std::uint64_t size_bytes = a.content().size();
  if (a.kind() != b.kind() || size_bytes != b.content().size()) return false;
  for (std::uint64_t offset = 0; offset < size_bytes; offset += limits::kMiB) {
    const std::uint64_t piece_bytes = std::min(limits::kMiB, size_bytes - offset);
    const std::string piece = TRY(a.content().Slice(offset, piece_bytes).ReadAll());
    if (piece != TRY(b.content().Slice(offset, piece_bytes).ReadAll())) return false;
  }
  return true;
}

Result<Digest> DigestOf(const FileTree& node) {
  Hasher hasher;
  TRY(node.content().CopyTo([&](std::string_view piece) -> Status {
    hasher.Update(piece);
    return Ok{};
  }));
  return Digest(hasher.Finish());
}

bool IsCache(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
       ".tox", ".nox", ".cache", ".parcel-cache", ".turbo", ".nyc_output", ".eslintcache"});
  return std::ranges::find(kNames, name) != kNames.end();
}

void WalkTree(const FileTree& folder, std::string_view path, const TreeVisitor& visit) {
  for (const auto& [name, child] : folder.children()) {
    const std::string child_path = JoinPath(path, name);
    if (visit(child_path, child)) WalkTree(child, child_path, visit);
  }
}

bool IsInGitFolder(std::string_view path) {
  return std::ranges::any_of(Words(path, "/\\"), [](std::string_view name) {
    // NTFS ignores case, a stream's name, and dots and spaces at the end, and has short names.
    std::string plain = ToLower(Cut(name, ":").first);
    plain.erase(plain.find_last_not_of(". ") + 1);
    return plain == ".git" || plain == "git~1";
  });
}

Result<std::optional<std::string>> ReadLinkIn(const FileTree& tree, const std::string& path) {
  const FileTree* node = tree.Find(path);
  if (!node || node->kind() != FileTree::Kind::kSymlink) return std::nullopt;
  return TRY(node->content().ReadAll());
}

bool LinkStaysInside(const LinkReader& read_link, std::string_view path) {
  std::string place(path);
  for (int followed = 0; followed < kMaxLinksFollowed; ++followed) {
    const Result<std::optional<Link>> found = FirstLinkOn(read_link, place);
    if (!found) return false;
    if (!found->has_value()) return true;
    const auto& [link, target] = **found;
    if (ClimbsAfterDescending(target)) return false;
    const auto next = ResolvePath(ParentOf(link), target + place.substr(link.size()));
    if (!next || IsInGitFolder(*next)) return false;
    place = *next;
  }
  return false;
}

}  // namespace tidegate
