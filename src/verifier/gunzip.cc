#include "verifier/gunzip.h"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::string_view kMagic = "\x1F\x8B";
constexpr std::uint64_t kLargestInOneCallBytes = 32 * limits::kMiB;

Status InflateAsStream(std::string_view compressed, const Sink& sink) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  inflateInit2(&stream, kGzipOnly);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);

  std::string buffer(limits::kMiB / 4, '\0');
  const std::uint64_t max_bytes = UnpackedLimit(compressed.size());
  for (std::uint64_t total_bytes = 0;;) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      return Error(Code::kUnsafeArchive, "damaged gzip data: {}",
                   stream.msg != nullptr ? stream.msg : "it ends early");
    }
    const std::string_view piece(buffer.data(), buffer.size() - stream.avail_out);
    total_bytes += piece.size();
    if (total_bytes > max_bytes) {
      return Error(Code::kUnsafeArchive,
                   "its {} unpack to more than {}, as a decompression bomb would",
                   HumanSize(compressed.size()), HumanSize(max_bytes));
    }
    TRY(sink(piece));
    if (status != Z_STREAM_END) continue;
    const std::string_view rest = compressed.substr(compressed.size() - stream.avail_in);
    if (rest.find_first_not_of('\0') == std::string_view::npos) return Ok{};
    if (!rest.starts_with(kMagic)) {
      return Error(Code::kUnsafeArchive, "other data follows the gzip stream");
    }
    inflateReset(&stream);
  }
}

}  // namespace

std::uint64_t UnpackedLimit(std::uint64_t archive_bytes) {
  return std::clamp(archive_bytes * limits::kCompressionRatio, limits::kAlwaysUnpackedBytes,
                    limits::kUnpackedBytes);
}

std::uint64_t AnnouncedSize(std::string_view compressed) {
  std::uint32_t size_bytes = 0;
  if (compressed.size() < sizeof size_bytes) return 0;
  std::memcpy(&size_bytes, compressed.end() - sizeof size_bytes, sizeof size_bytes);
  return size_bytes;
}

std::optional<std::string> GunzipInOneCall(std::string_view compressed) {
  // libdeflate is three times as fast as zlib, but needs room for the whole result.
  if (AnnouncedSize(compressed) > kLargestInOneCallBytes) return std::nullopt;
  std::string bytes(AnnouncedSize(compressed), '\0');
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::size_t used_bytes = 0;
  const libdeflate_result result =
      libdeflate_gzip_decompress_ex(decompressor.get(), compressed.data(), compressed.size(),
                                    bytes.data(), bytes.size(), &used_bytes, nullptr);
  if (result != LIBDEFLATE_SUCCESS || used_bytes != compressed.size()) return std::nullopt;
  return bytes;
}

Status Gunzip(std::string_view compressed, const Sink& sink) {
  if (!compressed.starts_with(kMagic)) return sink(compressed);
  if (const std::optional<std::string> bytes = GunzipInOneCall(compressed)) return sink(*bytes);
  return InflateAsStream(compressed, sink);
}

}  // namespace tidegate
