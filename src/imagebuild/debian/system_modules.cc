#include "imagebuild/debian/system_modules.h"

#include <map>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::debian {
namespace {

constexpr std::string_view kSearched = "usr/share/nodejs";
/// At the same depth, so that relative links out of it stay right.
constexpr std::string_view kHidden = "usr/share/node_modules";

using Nodes = std::map<std::string, FileTree>;

std::string Moved(std::string_view path) {
  if (!IsWithin(path, kSearched)) return std::string(path);
  return fmt::format("{}{}", kHidden, path.substr(kSearched.size()));
}

void CollectFilesAndLinks(const FileTree& folder, const std::string& path, Nodes& nodes) {
  for (const auto& [name, child] : folder.children()) {
    if (child.is_directory()) {
      CollectFilesAndLinks(child, JoinPath(path, name), nodes);
    } else {
      nodes.emplace(JoinPath(path, name), child);
    }
  }
}

/// Rewrites a link that leads to a module, whether or not the link itself is among them.
Status Retarget(FileTree& root, const std::string& path, const FileTree& link) {
  const std::string text = TRY(link.content().ReadAll());
  const bool is_absolute = text.starts_with('/');
  const std::optional<std::string> target =
      is_absolute ? ResolvePath("", text.substr(1)) : ResolvePath(ParentOf(path), text);
  if (!target || !IsWithin(*target, kSearched)) return Ok{};
  const std::string place = Moved(path);
  root.Put(place, FileTree::Symlink(RelativePath(ParentOf(place), Moved(*target))));
  return Ok{};
}

/// The module paths that a library holds as strings. Reading them from the library, rather than
/// from a list of ours, keeps up with Debian's updates.
Result<std::set<std::string>> ModulePathsIn(const Content& library) {
  const std::string prefix = fmt::format("/{}/", kSearched);
  std::set<std::string> paths;
  std::string window;
  TRY(library.CopyTo([&](std::string_view piece) {
    // The end of the last piece stays, for a path that straddles two.
    window.erase(0, window.size() - std::min(window.size(), limits::kPathBytes));
    window += piece;
    for (std::size_t at = window.find(prefix); at != std::string::npos;
         at = window.find(prefix, at + 1)) {
      const std::size_t end = window.find('\0', at);
      if (end == std::string::npos) break;
      Result<std::string> path = CleanPath(std::string_view(window).substr(at, end - at));
      if (path) paths.insert(*std::move(path));
    }
    return Ok{};
  }));
  return paths;
}

}  // namespace

Status HideSystemModules(FileTree& root) {
  const FileTree* modules = root.Find(kSearched);
  if (modules == nullptr || !modules->is_directory()) return Ok{};
  // Debian has a link here that leads to the modules.
  root.Remove(kHidden);
  Nodes nodes;
  CollectFilesAndLinks(root, "", nodes);
  root.Put(kHidden, *modules);
  root.Remove(kSearched);

  for (const auto& [path, node] : nodes) {
    if (!node.is_file()) {
      TRY(Retarget(root, path, node));
    } else if (BaseName(path).starts_with("libnode.so")) {
      // Single files, with no package.json beside them, do not make their package resolvable.
      for (const std::string& loaded : TRY(ModulePathsIn(node.content()))) {
        if (!loaded.ends_with("js")) continue;
        root.Put(loaded, FileTree::Symlink(RelativePath(ParentOf(loaded), Moved(loaded))));
      }
    }
  }
  return Ok{};
}

}  // namespace tidegate::debian
