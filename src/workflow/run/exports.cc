#include "workflow/run/exports.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <map>
#include <random>
#include <set>

#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/run/app_tree.h"

namespace tidegate {
namespace {

/// Sorted, so a folder comes before what it holds.
using ExportList = std::map<std::string, const FileTree*>;

ExportList ListExports(const FileTree& app, const std::vector<std::string>& paths) {
  ExportList list;
  const auto add = [&](const std::string& path, const FileTree& node) {
    list.emplace(path, &node);
    return !IsInGitFolder(path);
  };
  for (const std::string& path : paths) {
    const FileTree* node = app.Find(path);
    if (node && add(path, *node)) WalkTree(*node, path, add);
  }
  return list;
}

Result<std::optional<std::string>> ReadLinkAt(int folder, const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlinkat(folder, path.c_str(), target.data(), target.size());
  if (size >= 0) return std::string(target.data(), size);
  if (errno == EINVAL || errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  return Error::FromErrno("read " + path);
}

/// A link that is harmless among the sandbox's files can still go through one that was in `folder`
/// before. So each is also followed through the folder as it will be, once all are placed.
std::set<std::string> EscapingLinks(const FileTree& app, const ExportList& list, int folder) {
  const auto find_escaping = [&list](const LinkReader& read_link) {
    std::set<std::string> paths;
    for (const auto& [path, node] : list) {
      if (node->kind() == FileTree::Kind::kSymlink && !LinkStaysInside(read_link, path))
        paths.insert(path);
    }
    return paths;
  };
  std::set<std::string> escaping =
      find_escaping([&](const std::string& path) { return ReadLinkIn(app, path); });
  escaping.merge(find_escaping([&](const std::string& path) {
    const bool is_placed = list.contains(path) && !escaping.contains(path);
    return is_placed ? ReadLinkIn(app, path) : ReadLinkAt(folder, path);
  }));
  return escaping;
}

Result<Digest> CreateFileAt(int folder, const std::string& name, const FileTree& node) {
  const UniqueFd file(
      openat(folder, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, node.mode()));
  if (!file) return Error::FromErrno("create it");
  Hasher hasher;
  TRY(node.content().CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return WriteAll(file.get(), piece);
  }));
  return Digest(hasher.Finish());
}

/// Makes the file or link as `staged`, then renames it. That replaces a link at its name, hard or
/// symbolic, where opening the name would write through it.
Result<ExportedFile> StageAndRename(int folder, const std::string& staged, const std::string& path,
                                    const FileTree& node) {
  ExportedFile placed{.path = path};
  if (node.is_file()) {
    placed.size_bytes = node.content().size();
    placed.executable = (node.mode() & S_IXUSR) != 0;
    placed.digest = TRY(CreateFileAt(folder, staged, node));
  } else {
    placed.link_target = TRY(node.content().ReadAll());
    if (symlinkat(placed.link_target.c_str(), folder, staged.c_str()) != 0) {
      return Error::FromErrno("create it");
    }
  }
  if (renameat(folder, staged.c_str(), folder, std::string(BaseName(path)).c_str()) != 0) {
    return Error::FromErrno("replace it").Hint("remove it, or give --output a new folder");
  }
  return placed;
}

}  // namespace

Result<OutputFolder> OutputFolder::Open(const Path& path) {
  constexpr std::string_view kHint = "give --output a folder that you can write to";
  TRY(MakeDirectories(path).Hint(kHint));
  UniqueFd root(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root || access(path.c_str(), W_OK) != 0) {
    return Error::FromErrno("write to " + path.string()).Hint(std::string(kHint));
  }
  return OutputFolder(path, std::move(root));
}

Status OutputFolder::Export(const FileTree& app, const std::vector<std::string>& paths,
                            std::uint64_t max_bytes, std::vector<ExportedFile>& exported,
                            std::vector<Withheld>& withheld) const {
  const ExportList list = ListExports(app, paths);
  std::uint64_t size_bytes = 0;
  for (const auto& [path, node] : list) size_bytes += node->content().size();
  if (size_bytes > max_bytes) {
    return Error(Code::kUnavailable, "the files to export are {}, past the limit of {} MiB",
                 HumanSize(size_bytes), max_bytes >> 20)
        .Hint("raise --max-export, or export less");
  }
  const std::set<std::string> escaping = EscapingLinks(app, list, root_.get());
  for (const auto& [path, node] : list) {
    if (IsInGitFolder(path)) {
      withheld.push_back({path, "nothing of a .git folder is exported"});
    } else if (node->is_directory()) {
      TRY(EnterFolder(path));
    } else if (escaping.contains(path)) {
      withheld.push_back({path, "it is a link that may lead out of the output folder"});
    } else {
      exported.push_back(TRY(Place(path, *node)));
    }
  }
  return Ok{};
}

Result<UniqueFd> OutputFolder::EnterFolder(std::string_view path) const {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  UniqueFd folder(openat(root_.get(), ".", kFlags));
  Path shown = path_;
  for (const std::string_view piece : Words(path, "/")) {
    const std::string name(piece);
    shown /= name;
    if (mkdirat(folder.get(), name.c_str(), 0755) != 0 && errno != EEXIST) {
      return Error::FromErrno("create " + shown.string());
    }
    const int next = openat(folder.get(), name.c_str(), kFlags);
    if (next < 0 && errno != ENOTDIR) return Error::FromErrno("open " + shown.string());
    if (next < 0) {
      return Error(Code::kBadInput, "cannot export into {}, which is a link or a file",
                   shown.string())
          .Hint("remove it, or give --output a new folder");
    }
    folder = UniqueFd(next);
  }
  return folder;
}

Result<ExportedFile> OutputFolder::Place(const std::string& path, const FileTree& node) const {
  const UniqueFd folder = TRY(EnterFolder(ParentOf(path)));
  const std::string staged = fmt::format(".tidegate-{:08x}", std::random_device()());
  Result<ExportedFile> placed = StageAndRename(folder.get(), staged, path, node);
  if (!placed) unlinkat(folder.get(), staged.c_str(), 0);
  return std::move(placed).While("exporting " + (path_ / path).string());
}

}  // namespace tidegate
