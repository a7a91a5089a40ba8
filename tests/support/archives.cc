#include "support/archives.h"

#include <archive.h>
#include <archive_entry.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace tidegate::test {
namespace {

la_ssize_t Append(archive* /*writer*/, void* out, const void* bytes, std::size_t size) {
  static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

void AddMember(archive* writer, const Member& member) {
  using Kind = Member::Kind;
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  constexpr std::array kTypes = {AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFREG};
  const std::size_t size = member.kind == Kind::kFile ? member.content.size() : 0;
  archive_entry_set_pathname(entry.get(), member.path.c_str());
  archive_entry_set_mode(entry.get(), kTypes[static_cast<std::size_t>(member.kind)] | member.mode);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  if (member.kind == Kind::kSymlink) archive_entry_set_symlink(entry.get(), member.content.c_str());
  if (member.kind == Kind::kHardLink)
    archive_entry_set_hardlink(entry.get(), member.content.c_str());
  if (archive_write_header(writer, entry.get()) < ARCHIVE_WARN) {
    throw std::runtime_error(archive_error_string(writer));
  }
  if (size > 0) archive_write_data(writer, member.content.data(), size);
}

}  // namespace

std::string MakeArchive(const std::vector<Member>& members, Format format) {
  constexpr std::array kFormats = {"paxr", "gnutar", "ustar", "arbsd", "zip"};
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  archive_write_set_format_by_name(writer.get(), kFormats[static_cast<std::size_t>(format)]);
  archive_write_set_bytes_per_block(writer.get(), 0);
  archive_write_open(writer.get(), &bytes, nullptr, Append, nullptr);
  for (const Member& member : members) AddMember(writer.get(), member);
  archive_write_close(writer.get());
  return bytes;
}

std::string Gzip(std::string_view bytes) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string compressed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

}  // namespace tidegate::test
