#include "imagebuild/oci/tar_layer.h"

#include <numeric>

#include "core/limits.h"
#include "core/tree_path.h"
#include "imagebuild/oci/erofs_reader.h"

namespace tidegate {
namespace {

constexpr std::size_t kRecordBytes = 512;
constexpr std::size_t kNameFieldBytes = 100;
/// As in the EROFS form: 2000-01-01.
constexpr std::uint64_t kTarFileTime = 946'684'800;

struct TarHeader {
  std::string name;
  char type;
  std::uint64_t mode = 0644;
  std::uint64_t uid = 0;
  std::uint64_t gid = 0;
  std::uint64_t size_bytes = 0;
  std::string link;
};

/// Such as "12 path=a/b\n": the number is the length of the whole, its own digits included.
std::string PaxRecord(std::string_view key, std::string_view value) {
  const std::string rest = fmt::format(" {}={}\n", key, value);
  std::size_t length = rest.size();
  while (length != rest.size() + std::to_string(length).size()) ++length;
  return std::to_string(length) + rest;
}

/// What does not fit its field goes to `pax`.
std::string EncodeHeader(const TarHeader& header, std::string& pax) {
  std::string record(kRecordBytes, '\0');
  const auto put = [&](std::size_t at, std::string_view text) {
    text.copy(&record[at], text.size());
  };
  const auto put_text = [&](std::size_t at, std::string_view key, std::string_view text) {
    if (text.size() > kNameFieldBytes) pax += PaxRecord(key, text);
    put(at, text.substr(0, kNameFieldBytes));
  };
  const auto put_number = [&](std::size_t at, int digits, std::string_view key,
                              std::uint64_t value) {
    const bool fits = value >> (3 * digits) == 0;
    if (!fits) pax += PaxRecord(key, std::to_string(value));
    put(at, fmt::format("{:0{}o}", fits ? value : 0, digits));
  };
  put_text(0, "path", header.name);
  put(100, fmt::format("{:07o}", header.mode));
  put_number(108, 7, "uid", header.uid);
  put_number(116, 7, "gid", header.gid);
  put_number(124, 11, "size", header.size_bytes);
  put_number(136, 11, "mtime", kTarFileTime);
  put(148, "        ");
  record[156] = header.type;
  put_text(157, "linkpath", header.link);
  put(257, "ustar");
  put(263, "00");
  const unsigned sum = std::accumulate(record.begin(), record.end(), 0U,
                                       [](unsigned total, unsigned char c) { return total + c; });
  put(148, fmt::format("{:06o}", sum) + '\0');
  return record;
}

/// Gathers small files into large writes.
class TarWriter {
 public:
  explicit TarWriter(const Sink& sink) : sink_(sink) {}

  Status Add(const LayerEntry& entry) {
    if (BaseName(entry.path).starts_with(".wh.")) {
      return Error(Code::kUnsafeArchive, "in a tar layer, /{:.300} would delete another file",
                   entry.path)
          .Hint("run or mount the image as it is, or do without the package that holds that file");
    }
    TarHeader header{entry.path, '0', entry.mode, entry.uid, entry.gid};
    if (entry.kind == FileTree::Kind::kFile) {
      header.size_bytes = entry.size_bytes();
    } else if (entry.kind == FileTree::Kind::kDirectory) {
      header.type = '5';
      header.name += '/';
    } else {
      header.type = '2';
      header.link = TRY(entry.ReadAll());
    }
    AddHeader(header);
    if (header.size_bytes > 0) {
      const Sink append = [this](std::string_view piece) { return Append(piece); };
      TRY(entry.head.CopyTo(append));
      TRY(entry.tail.CopyTo(append));
    }
    return Append(Padding(header.size_bytes));
  }

  Status Finish() {
    buffer_.append(2 * kRecordBytes, '\0');
    return sink_(buffer_);
  }

 private:
  static std::string Padding(std::uint64_t size_bytes) {
    std::string zeros((kRecordBytes - (size_bytes % kRecordBytes)) % kRecordBytes, '\0');
    return zeros;
  }

  void AddHeader(const TarHeader& header) {
    std::string pax;
    const std::string record = EncodeHeader(header, pax);
    if (!pax.empty()) {
      buffer_ += EncodeHeader({.name = "PaxHeader", .type = 'x', .size_bytes = pax.size()}, pax);
      buffer_ += pax + Padding(pax.size());
    }
    buffer_ += record;
  }

  Status Append(std::string_view piece) {
    buffer_ += piece;
    if (buffer_.size() < 4 * limits::kMiB) return Ok{};
    TRY(sink_(buffer_));
    buffer_.clear();
    return Ok{};
  }

  const Sink& sink_;
  std::string buffer_;
};

}  // namespace

Status WriteTarLayer(const Content& erofs_layer, const Sink& sink) {
  TarWriter writer(sink);
  TRY(WalkErofs(erofs_layer, [&](const LayerEntry& entry) { return writer.Add(entry); }));
  return writer.Finish();
}

}  // namespace tidegate
