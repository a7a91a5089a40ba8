#include "verifier/zip_inflate.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "core/limits.h"

namespace tidegate {
namespace {

Error DamagedEntry(const ZipEntry& entry) {
  return {Code::kUnsafeArchive,
          "the compressed data of '{:.200}' is damaged, or not of its declared size", entry.path};
}

Status CheckCrc(const ZipEntry& entry, std::uint32_t crc) {
  if (crc == entry.crc) return Ok{};
  return Error(Code::kUnsafeArchive, "'{:.200}' does not match its CRC", entry.path);
}

/// Some writers mark an empty entry as deflated, and give it no stream at all.
bool HasNoStream(const ZipEntry& entry) {
  return !entry.is_deflated || (entry.packed.size() == 0 && entry.size_bytes == 0);
}

Status InflateInPieces(const ZipEntry& entry, const Sink& sink) {
  z_stream stream{};
  inflateInit2(&stream, -MAX_WBITS);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  std::string buffer(std::min(entry.size_bytes + 1, limits::kMiB), '\0');
  int status = Z_OK;
  TRY(entry.packed.CopyTo([&](std::string_view piece) -> Status {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    while (status != Z_STREAM_END && (stream.avail_in > 0 || stream.avail_out == 0)) {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = static_cast<uInt>(buffer.size());
      status = inflate(&stream, Z_NO_FLUSH);
      const bool is_sound = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
      if (!is_sound || stream.total_out > entry.size_bytes) return DamagedEntry(entry);
      TRY(sink({buffer.data(), buffer.size() - stream.avail_out}));
    }
    if (stream.avail_in > 0) return DamagedEntry(entry);
    return Ok{};
  }));
  if (status != Z_STREAM_END || stream.total_out != entry.size_bytes) return DamagedEntry(entry);
  return Ok{};
}

}  // namespace

ZipInflater::ZipInflater()
    : decompressor_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {}

Status ZipInflater::Inflate(const ZipEntry& entry, std::span<char> packed,
                            std::span<char> unpacked) {
  if (HasNoStream(entry)) return CheckCrc(entry, 0);
  TRY(entry.packed.ReadAt(0, packed));
  std::size_t used_bytes = 0;
  const libdeflate_result result =
      libdeflate_deflate_decompress_ex(decompressor_.get(), packed.data(), packed.size(),
                                       unpacked.data(), unpacked.size(), &used_bytes, nullptr);
  if (result != LIBDEFLATE_SUCCESS || used_bytes != packed.size()) return DamagedEntry(entry);
  return CheckCrc(entry, libdeflate_crc32(0, unpacked.data(), unpacked.size()));
}

Status StreamZipEntry(const ZipEntry& entry, const Sink& sink) {
  std::uint32_t crc = 0;
  const Sink checked = [&](std::string_view piece) {
    crc = libdeflate_crc32(crc, piece.data(), piece.size());
    return sink(piece);
  };
  TRY(HasNoStream(entry) ? entry.packed.CopyTo(checked) : InflateInPieces(entry, checked));
  return CheckCrc(entry, crc);
}

}  // namespace tidegate
