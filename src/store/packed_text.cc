#include "store/packed_text.h"

#include <zlib.h>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

/// No JSON starts so. The size of the text, a space and a zlib stream follow.
constexpr std::string_view kPackedMark = "zlib ";

}  // namespace

std::string PackText(std::string_view text) {
  uLongf size_bytes = compressBound(text.size());
  std::string stream(size_bytes, '\0');
  if (text.starts_with(kPackedMark) ||
      compress(reinterpret_cast<Bytef*>(stream.data()), &size_bytes,
               reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK) {
    return std::string(text);
  }
  stream.resize(size_bytes);
  return fmt::format("{}{} ", kPackedMark, text.size()) + stream;
}

Result<std::string> UnpackText(std::string_view stored) {
  if (!Consume(stored, kPackedMark)) return std::string(stored);
  const auto [size, stream] = Cut(stored, " ");
  uLongf size_bytes = ParseUnsigned(size).value_or(0);
  std::string text(size_bytes <= limits::kGiB ? size_bytes : 0, '\0');
  size_bytes = text.size();
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &size_bytes,
                 reinterpret_cast<const Bytef*>(stream.data()), stream.size()) != Z_OK ||
      size_bytes != text.size()) {
    return Error(Code::kIntegrity, "the ledger's record of an evicted image is damaged");
  }
  return text;
}

}  // namespace tidegate
