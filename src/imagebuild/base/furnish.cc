#include "imagebuild/base/furnish.h"

#include "core/limits.h"
#include "core/target.h"
#include "core/text.h"
#include "imagebuild/base/real_path.h"

namespace tidegate {
namespace {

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

void AddMountPoints(FileTree& root) {
  for (const std::string_view path : {"app", "dev", "home/sandbox", "proc", "sys"})
    root.Put(path, FileTree::Directory(0755));
  root.Put("tmp", FileTree::Directory(01777));
  root.Put("node_modules", FileTree::Symlink("app/node_modules"));
}

Status FurnishBase(FileTree& root) {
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
