#include "sandbox/gvisor/folder_changes.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/tree_path.h"
#include "sandbox/change_writer.h"

namespace tidegate {
namespace {

/// The folders on the way to one of `only_paths` are watched too.
bool IsWatched(const Task& task, const std::string& path) {
  const auto is_related = [&](const std::string& only) {
    return IsWithin(path, only) || IsWithin(only, path);
  };
  return std::ranges::find(task.unwatched, path) == task.unwatched.end() &&
         (task.only_paths.empty() || std::ranges::any_of(task.only_paths, is_related));
}

Result<FileStamp> StampFile(const Path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) return Error::FromErrno("inspect " + file.string());
  return FileStamp::Of(status);
}

Result<Change> ReadChange(const Path& folder, const std::string& path, mode_t mode) {
  if (S_ISDIR(mode)) return Change{Change::Kind::kDirectory, path};
  if (S_ISLNK(mode)) {
    std::error_code error;
    const Path target = std::filesystem::read_symlink(folder / path, error);
    if (error) return Error(Code::kSystem, "cannot read the link {}: {}", path, error.message());
    return Change{.kind = Change::Kind::kSymlink, .path = path, .link_target = target};
  }
  UniqueFd file = TRY(OpenFile(folder / path));
  const Content content = TRY(Content::OfWholeFile(std::move(file)));
  return Change{Change::Kind::kFile, path, (mode & 0111) != 0, content};
}

}  // namespace

Result<FolderStamps> StampFolder(const Path& folder, const Task& task) {
  FolderStamps stamps;
  std::vector<std::string> unvisited = {""};
  while (!unvisited.empty()) {
    const std::string parent = std::move(unvisited.back());
    unvisited.pop_back();
    for (const Path& file : TRY(ListDirectory(folder / parent))) {
      const std::string path = TRY(CleanPath(JoinPath(parent, file.filename().string())));
      if (!IsWatched(task, path)) continue;
      const FileStamp stamp = TRY(StampFile(file));
      if (S_ISDIR(stamp.mode)) unvisited.push_back(path);
      if (S_ISDIR(stamp.mode) || S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)) stamps[path] = stamp;
    }
  }
  return stamps;
}

Status SendFolderChanges(const Path& folder, const FolderStamps& before, const Task& task) {
  std::uint64_t size_bytes = 0;
  const Sink send = [&](std::string_view piece) -> Status {
    size_bytes += piece.size();
    TRY(CheckChangesSize(size_bytes, task.watched_folder));
    return task.on_changes ? task.on_changes(piece) : Status(Ok{});
  };
  const FolderStamps after = TRY(StampFolder(folder, task));
  for (const std::string& path : PathsThatDiffer(before, after)) {
    const mode_t old_type = TypeAt(before, path);
    const mode_t new_type = TypeAt(after, path);
    if (old_type != 0 && old_type != new_type) {
      TRY(WriteChange({Change::Kind::kRemoved, path}, send));
    }
    if (new_type != 0) TRY(WriteChange(TRY(ReadChange(folder, path, after.at(path).mode)), send));
  }
  return EndChanges(send);
}

}  // namespace tidegate
