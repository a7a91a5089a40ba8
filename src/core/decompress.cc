#include "core/decompress.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "core/text.h"

namespace tidegate {
namespace {

using Reader = std::unique_ptr<archive, int (*)(archive*)>;

Error Damaged(const Reader& reader) {
  const char* reason = archive_error_string(reader.get());
  return {Code::kUnsafeArchive, "damaged archive: {}", reason != nullptr ? reason : "cut off"};
}

Status CopyEntry(const Reader& reader, std::uint64_t max_bytes, const Sink& sink) {
  for (std::uint64_t total_bytes = 0;;) {
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(reader.get(), &block, &size, &offset);
    if (status == ARCHIVE_EOF) return Ok{};
    if (status != ARCHIVE_OK) return Damaged(reader);
    total_bytes += size;
    if (total_bytes > max_bytes) {
      return Error(Code::kUnsafeArchive, "unpacks to more than {}", HumanSize(max_bytes));
    }
    TRY(sink({static_cast<const char*>(block), size}));
  }
}

Sink AppendTo(std::string& text) {
  return [&text](std::string_view piece) {
    text += piece;
    return Ok{};
  };
}

Reader NewMemberReader() {
  Reader reader(archive_read_new(), archive_read_free);
  archive_read_support_format_ar(reader.get());
  // The seekable reader needs the central directory, and so notices a zip that was cut off.
  archive_read_support_format_zip_seekable(reader.get());
  return reader;
}

Status VisitMembers(const Reader& reader, std::uint64_t max_member_bytes,
                    const MemberVisitor& visit) {
  std::string content;
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return Ok{};
    if (status < ARCHIVE_WARN) return Damaged(reader);
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const char* path = archive_entry_pathname(entry);
    const std::string name = path != nullptr ? path : "";
    content.clear();
    TRY(CopyEntry(reader, max_member_bytes, AppendTo(content)).While(name));
    TRY(visit(name, content));
  }
}

Reader NewStreamReader() {
  Reader reader(archive_read_new(), archive_read_free);
  // Listed one by one, because libarchive runs outside programs for some of its other filters.
  archive_read_support_filter_bzip2(reader.get());
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_empty(reader.get());
  archive_read_support_format_raw(reader.get());
  return reader;
}

Status CopyStream(const Reader& reader, std::uint64_t max_bytes, const Sink& sink) {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(reader.get(), &entry);
  if (status == ARCHIVE_EOF) return Ok{};
  if (status != ARCHIVE_OK) return Damaged(reader);
  return CopyEntry(reader, max_bytes, sink);
}

/// Hands a Content to libarchive, piece by piece.
struct ContentFeed {
  static la_ssize_t Next(archive* reader, void* self, const void** block) {
    constexpr std::uint64_t kPieceBytes = 256 << 10;
    auto& [rest, piece] = *static_cast<ContentFeed*>(self);
    piece.resize(std::min(kPieceBytes, rest.size()));
    if (const Status read = rest.ReadAt(0, piece); !read) {
      archive_set_error(reader, EIO, "%s", read.error().message().c_str());
      return ARCHIVE_FATAL;
    }
    rest = rest.Slice(piece.size(), rest.size() - piece.size());
    *block = piece.data();
    return static_cast<la_ssize_t>(piece.size());
  }

  Content unread;
  std::string buffer;
};

}  // namespace

Status Decompress(std::string_view compressed, std::uint64_t max_bytes, const Sink& sink) {
  const Reader reader = NewStreamReader();
  if (archive_read_open_memory(reader.get(), compressed.data(), compressed.size()) != ARCHIVE_OK) {
    return Damaged(reader);
  }
  return CopyStream(reader, max_bytes, sink);
}

Status Decompress(const Content& compressed, std::uint64_t max_bytes, const Sink& sink) {
  ContentFeed feed{compressed};
  const Reader reader = NewStreamReader();
  if (archive_read_open(reader.get(), &feed, nullptr, ContentFeed::Next, nullptr) != ARCHIVE_OK) {
    return Damaged(reader);
  }
  return CopyStream(reader, max_bytes, sink);
}

Result<std::string> DecompressToString(std::string_view compressed, std::uint64_t max_bytes) {
  std::string text;
  TRY(Decompress(compressed, max_bytes, AppendTo(text)));
  return text;
}

Status ForEachMember(std::string_view archive, std::uint64_t max_member_bytes,
                     const MemberVisitor& visit) {
  const Reader reader = NewMemberReader();
  if (archive_read_open_memory(reader.get(), archive.data(), archive.size()) != ARCHIVE_OK) {
    return Damaged(reader);
  }
  return VisitMembers(reader, max_member_bytes, visit);
}

Status ForEachMemberOfFile(int fd, std::uint64_t max_member_bytes, const MemberVisitor& visit) {
  constexpr std::size_t kBlockBytes = 64 << 10;
  const Reader reader = NewMemberReader();
  if (archive_read_open_fd(reader.get(), fd, kBlockBytes) != ARCHIVE_OK) return Damaged(reader);
  return VisitMembers(reader, max_member_bytes, visit);
}

}  // namespace tidegate
