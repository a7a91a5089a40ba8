#include "imagebuild/debian/runtime_tree.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "core/limits.h"
#include "core/target.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/base/root_filesystem.h"
#include "imagebuild/file_tree.h"
#include "verifier/debian/deb_archive.h"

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

void PutEntry(const TarEntry& entry, const std::string& path, FileTree& root) {
  if (entry.kind == Kind::kFile) {
    root.Put(path, FileTree::File(entry.content, entry.mode));
  } else if (entry.kind == Kind::kSymlink) {
    root.Put(path, FileTree::Symlink(entry.link_target));
  } else if (root.Find(path) == nullptr) {
    root.Put(path, FileTree::Directory(entry.mode));
  }
}

/// The files of `packages` in one tree with a merged /usr, less manuals, translations and all
/// documentation but copyright files. A path through a link lands where the link leads, within the
/// tree. Of two files at one path, the later package's stays.
Result<FileTree> MergePackages(const std::vector<DebArchive>& packages) {
  FileTree root;
  for (const std::string_view name : {"bin", "lib", "lib64", "sbin"}) {
    root.MakeDirectory(JoinPath("usr", name));
    root.Put(name, FileTree::Symlink(JoinPath("usr", name)));
  }
  for (const auto& [rank, entry] : InPlacingOrder(packages)) {
    const std::string path = TRY(PlaceOf(root, *entry));
    if (!IsDocumentation(path, entry->kind)) PutEntry(*entry, path, root);
  }
  return root;
}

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

/// Keeps npm's own modules from becoming phantom dependencies of user code.
///
/// Debian's node searches /usr/share/nodejs for every require(). So the modules move to
/// /usr/share/node_modules, which only code under /usr/share searches, and links to them follow.
/// What stays is a link for each file that libnode loads by its absolute path.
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

void AddSystemFiles(FileTree& root) {
  const auto write = [&](std::string_view path, std::string text) {
    root.Put(path, FileTree::File(Content(std::move(text))));
  };
  write("etc/passwd", fmt::format("root:x:0:0:root:/root:/bin/bash\n"
                                  "sandbox:x:{0}:{0}:sandbox:/home/sandbox:/bin/bash\n"
                                  "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
                                  kSandboxUid));
  write("etc/group", fmt::format("root:x:0:\nsandbox:x:{}:\nnogroup:x:65534:\n", kSandboxUid));
  write("etc/hosts", "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n");
  write("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
}

/// The commands that update-alternatives would have linked. The first that is present wins.
void AddAlternatives(FileTree& root) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kAlternatives = {{
      {"awk", "gawk"},
      {"awk", "mawk"},
      {"c++", "g++"},
      {"cc", "gcc"},
      {"which", "which.debianutils"},
  }};
  for (const auto& [command, program] : kAlternatives) {
    const std::string link = JoinPath("usr/bin", command);
    if (root.Find(link) == nullptr && root.Find(JoinPath("usr/bin", program)) != nullptr) {
      root.Put(link, FileTree::Symlink(std::string(program)));
    }
  }
}

}  // namespace

Result<FileTree> LayOutRuntime(const std::vector<DebArchive>& packages) {
  FileTree root = TRY(MergePackages(packages));
  TRY(HideSystemModules(root));
  AddSystemFiles(root);
  AddAlternatives(root);
  AddMountPoints(root);
  return root;
}

Status AddDocumentation(const std::vector<DebArchive>& packages, FileTree& root) {
  for (const auto& [rank, entry] : InPlacingOrder(packages)) {
    if (IsDocumentation(entry->path, entry->kind) && !IsWithin(entry->path, "usr/share/locale"))
      PutEntry(*entry, TRY(PlaceOf(root, *entry)), root);
  }
  return Ok{};
}

}  // namespace tidegate::debian
