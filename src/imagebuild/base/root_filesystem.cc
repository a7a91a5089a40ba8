#include "imagebuild/base/root_filesystem.h"

#include <vector>

#include "core/limits.h"
#include "core/target.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/file_tree.h"
#include "verifier/base/layer_archive.h"

namespace tidegate {
namespace {

constexpr std::string_view kWhiteoutPrefix = ".wh.";
constexpr std::string_view kOpaqueMarker = ".wh..opq";

Result<FileTree> NodeFor(const FileTree& root, const TarEntry& entry) {
  if (entry.kind == TarEntry::Kind::kFile) return FileTree::File(entry.content, entry.mode);
  if (entry.kind == TarEntry::Kind::kSymlink) return FileTree::Symlink(entry.link_target);
  const FileTree* original = root.Find(TRY(PlaceFor(root, entry.link_target)));
  if (original != nullptr && !original->is_directory()) return *original;
  return Error(Code::kUnsafeArchive, "'{:.200}' is a hard link to no file", entry.path);
}

std::uint64_t BytesIn(const FileTree& node) {
  std::uint64_t size_bytes = node.content().size();
  for (const auto& [name, child] : node.children()) size_bytes += BytesIn(child);
  return size_bytes;
}

/// Puts `line` in /etc/passwd or /etc/group, in place of any account with its name or number.
Status SetSandboxAccount(FileTree& root, std::string_view path, std::string_view line) {
  const FileTree* file = FindThroughLinks(root, path);
  const bool is_usable = file != nullptr && file->content().size() <= limits::kMiB;
  const std::string former = is_usable ? TRY(file->content().ReadAll()) : "";
  std::string text;
  for (const std::string_view account : Words(former, "\n")) {
    const std::vector<std::string_view> fields = Split(account, ":");
    if (fields.size() > 2 && fields[0] != "sandbox" && ParseUnsigned(fields[2]) != kSandboxUid)
      text += fmt::format("{}\n", account);
  }
  root.Put(path, FileTree::File(Content(text.append(line))));
  return Ok{};
}

}  // namespace

Status Flattener::Apply(const LayerArchive& layer) {
  own_.clear();
  cleared_.clear();
  for (const TarEntry& entry : layer.entries()) {
    TRY(ApplyEntry(entry));
    if (++entries_ > limits::kBaseEntries)
      return Error(Code::kUnsafeArchive, "it has more than {} entries", limits::kBaseEntries);
  }
  return Ok{};
}

Status Flattener::ApplyEntry(const TarEntry& entry) {
  const std::string path = TRY(PlaceFor(root_, entry.path));
  if (std::string_view name = BaseName(path); Consume(name, kWhiteoutPrefix))
    return WhiteOut(std::string(ParentOf(path)), name);
  if (entry.kind == TarEntry::Kind::kOther) {
    root_.Remove(path);
    return Ok{};
  }
  if (entry.kind == TarEntry::Kind::kDirectory) {
    root_.MakeDirectory(path).SetDirectoryMode(entry.mode);
  } else {
    root_.Put(path, TRY(NodeFor(root_, entry)));
  }
  MarkAsOwn(path);
  return Ok{};
}

Status Flattener::WhiteOut(const std::string& folder, std::string_view name) {
  if (name.empty() || name == "." || name == "..")
    return Error(Code::kUnsafeArchive, "a whiteout in '/{:.200}' names no file", folder);
  if (name == kOpaqueMarker) {
    HideLowerInside(folder);
  } else {
    HideLower(JoinPath(folder, name));
  }
  return Ok{};
}

void Flattener::HideLower(const std::string& path) {
  if (own_.contains(root_.Find(path))) {
    HideLowerInside(path);
  } else {
    root_.Remove(path);
  }
}

void Flattener::HideLowerInside(const std::string& path) {
  const FileTree* folder = root_.Find(path);
  if (folder == nullptr || !cleared_.insert(folder).second) return;
  std::vector<std::string> paths;
  for (const auto& [name, child] : folder->children()) paths.push_back(JoinPath(path, name));
  for (const std::string& child : paths) HideLower(child);
}

void Flattener::MarkAsOwn(std::string_view path) {
  const FileTree* node = &root_;
  for (const std::string_view name : Words(ParentOf(path), "/")) {
    node = node->Find(name);
    // One deep path can imply many folders.
    if (own_.insert(node).second) ++entries_;
  }
  own_.insert(node->Find(BaseName(path)));
}

Result<FileTree> Flattener::Finish() && {
  if (BytesIn(root_) <= limits::kBaseBytes) return std::move(root_);
  return Error(Code::kUnsafeArchive, "its files, with a copy for each hard link, pass {}",
               HumanSize(limits::kBaseBytes));
}

void AddMountPoints(FileTree& root) {
  for (const std::string_view path : {"app", "dev", "home/sandbox", "proc", "sys"})
    root.Put(path, FileTree::Directory(0755));
  root.Put("tmp", FileTree::Directory(01777));
  root.Put("node_modules", FileTree::Symlink("app/node_modules"));
}

Status PrepareBase(FileTree& root) {
  const char* shell = FindThroughLinks(root, "bin/bash") != nullptr ? "bash" : "sh";
  TRY(SetSandboxAccount(
      root, "etc/passwd",
      fmt::format("sandbox:x:{0}:{0}:sandbox:/home/sandbox:/bin/{1}\n", kSandboxUid, shell)));
  TRY(SetSandboxAccount(root, "etc/group", fmt::format("sandbox:x:{}:\n", kSandboxUid)));
  root.Put("etc/hosts",
           FileTree::File(Content("127.0.0.1 localhost\n::1 localhost ip6-localhost\n")));
  AddMountPoints(root);
  root.Remove("opt/venv");
  return Ok{};
}

}  // namespace tidegate
