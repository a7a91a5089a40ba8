#include "sandbox/guest/change_report.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "sandbox/guest/system.h"
#include "sandbox/wire_changes.h"

namespace tidegate::guest {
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
