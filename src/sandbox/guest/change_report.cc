#include "sandbox/guest/change_report.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "core/limits.h"
#include "sandbox/guest/os/root_filesystem.h"
#include "sandbox/guest/os/system.h"
#include "sandbox/wire.h"

namespace tidegate::guest {
namespace {

bool IsFolderWithoutLinks(const std::string& path) {
  const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const long fd = syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how);
  return static_cast<bool>(UniqueFd(static_cast<int>(fd)));
}

FileStamp StampOf(const std::string& path) {
  struct stat status{};
  Check(lstat(path.c_str(), &status), "inspect", path);
  return FileStamp::Of(status);
}

}  // namespace

FolderStamps ListFolder(const wire::Scope& scope) {
  const std::string& folder = scope.folder;
  if (!IsFolderWithoutLinks(folder)) {
    throw std::runtime_error(folder + " is gone, or is not a folder of its own");
  }
  const std::string root = folder == "/" ? folder : folder + "/";
  FolderStamps listing;
  // Relative, and ending in a slash unless empty.
  std::vector<std::string> unvisited = {""};
  while (!unvisited.empty()) {
    const std::string prefix = std::move(unvisited.back());
    unvisited.pop_back();
    for (const std::string& name : NamesIn(root + prefix)) {
      const std::string path = prefix + name;
      const bool is_wanted = IsInScope(scope, path);
      if (!is_wanted && !LeadsIntoScope(scope, path)) continue;
      if (path.size() > limits::kPathBytes) {
        throw std::runtime_error("a path in " + folder + " is too long");
      }
      const FileStamp stamp = StampOf(root + path);
      if (S_ISDIR(stamp.mode)) unvisited.push_back(path + "/");
      if (S_ISDIR(stamp.mode) || (is_wanted && (S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)))) {
        listing[path] = stamp;
      }
    }
  }
  return listing;
}

namespace {

using wire::Record;

/// Gathers small records into full frames, since each write to the port is slow.
class RecordWriter {
 public:
  explicit RecordWriter(HostPort& host) : host_(host) {}

  void Start(Record kind, std::string_view path, std::uint64_t body_bytes = 0) {
    Append(wire::StartRecord(kind, path, body_bytes));
  }
  void Append(std::string_view bytes) {
    pending_ += bytes;
    if (pending_.size() >= wire::kChunkBytes) Flush();
  }
  void Flush() {
    host_.Send(wire::Message::kChanges, pending_);
    pending_.clear();
  }

 private:
  HostPort& host_;
  std::string pending_;
};

void AppendContent(RecordWriter& writer, const std::string& path, std::uint64_t size_bytes) {
  const UniqueFd file = Open(path, O_RDONLY | O_NOFOLLOW);
  while (size_bytes > 0) {
    const std::string piece = ReadSome(file.get(), std::min(size_bytes, wire::kChunkBytes));
    if (piece.empty()) throw std::runtime_error(path + " shrank while it was read");
    writer.Append(piece);
    size_bytes -= piece.size();
  }
}

void WriteEntry(RecordWriter& writer, const std::string& folder, const std::string& path,
                const FileStamp& stamp) {
  const std::string full_path = folder + "/" + path;
  if (S_ISDIR(stamp.mode)) {
    writer.Start(Record::kDirectory, path);
  } else if (S_ISLNK(stamp.mode)) {
    std::string target(stamp.size_bytes, '\0');
    Check(readlink(full_path.c_str(), target.data(), target.size()), "read", full_path);
    writer.Start(Record::kSymlink, path, target.size());
    writer.Append(target);
  } else {
    const bool executable = (stamp.mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
    writer.Start(executable ? Record::kExecutableFile : Record::kFile, path, stamp.size_bytes);
    AppendContent(writer, full_path, stamp.size_bytes);
  }
}

}  // namespace

void ReportChanges(HostPort& host, const std::string& folder, const FolderStamps& before,
                   const FolderStamps& after) {
  RecordWriter writer(host);
  for (const std::string& path : PathsThatDiffer(before, after)) {
    const mode_t old_type = TypeAt(before, path);
    const mode_t new_type = TypeAt(after, path);
    if (old_type != 0 && old_type != new_type) writer.Start(Record::kRemoved, path);
    if (new_type != 0) WriteEntry(writer, folder, path, after.at(path));
  }
  writer.Start(Record::kEnd, "");
  writer.Flush();
}

}  // namespace tidegate::guest
