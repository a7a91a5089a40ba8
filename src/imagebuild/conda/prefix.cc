#include "imagebuild/conda/prefix.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::conda {
namespace {

constexpr std::string_view kCommandFolder = "usr/local/bin";

bool IsLeftOut(std::string_view path) {
  // Bytecode is checked against its source's time, which an image does not keep.
  if (Contains(path, "/__pycache__") || (path.starts_with("lib/") && path.ends_with(".a")))
    return true;
  return std::ranges::any_of(Words("info etc/conda man share/doc share/info share/man"),
                             [&](std::string_view folder) { return IsWithin(path, folder); });
}

Status AddPackage(const UnpackedPackage& package, FileTree& prefix) {
  for (const TarEntry& entry : package.entries) {
    std::string path = entry.path;
    if (std::string_view rest = entry.path; Consume(rest, "info/licenses/"))
      path = fmt::format("share/licenses/{}/{}", package.name, rest);
    if (entry.kind == TarEntry::Kind::kDirectory || IsLeftOut(path)) continue;
    prefix.Put(TRY(PlaceFor(prefix, path)), entry.kind == TarEntry::Kind::kFile
                                                ? FileTree::File(entry.content, entry.mode)
                                                : FileTree::Symlink(entry.link_target));
  }
  return Ok{};
}

/// Node's own builds carry the headers of their libraries, and addons look for them there.
void CompleteNodeHeaders(FileTree& prefix) {
  if (prefix.Find("include/node") == nullptr) return;
  for (const std::string_view name : Words("openssl uv uv.h zconf.h zlib.h")) {
    const std::string link = JoinPath("include/node", name);
    if (prefix.Find(link) == nullptr && prefix.Find(JoinPath("include", name)) != nullptr)
      prefix.Put(link, FileTree::Symlink(JoinPath("..", name)));
  }
}

bool IsCommand(const TarEntry& entry) {
  if (entry.path.ends_with("/node_modules/node-gyp/bin/node-gyp.js")) return true;
  // "python3.1" is a link for tools that cut "3.10" short.
  return ParentOf(entry.path) == "bin" && !BaseName(entry.path).starts_with('.') &&
         entry.path != "bin/python3.1";
}

}  // namespace

Status AddPrefix(const std::vector<UnpackedPackage>& packages, std::string_view main,
                 std::string_view folder, FileTree& root) {
  FileTree prefix;
  for (const UnpackedPackage& package : packages) {
    TRY(AddPackage(package, prefix));
    if (package.name != main) continue;
    for (const TarEntry& entry : package.entries) {
      if (!IsCommand(entry)) continue;
      root.Put(JoinPath(kCommandFolder, Cut(BaseName(entry.path), ".js").first),
               FileTree::Symlink(RelativePath(kCommandFolder, JoinPath(folder, entry.path))));
    }
  }
  CompleteNodeHeaders(prefix);
  root.Put(folder, std::move(prefix));
  return Ok{};
}

}  // namespace tidegate::conda
