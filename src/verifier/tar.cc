#include "verifier/tar.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "core/unicode.h"

namespace tidegate {
namespace {

using Kind = TarEntry::Kind;

constexpr std::uint64_t kBlockBytes = 512;
constexpr std::uint64_t kMaxExtensionBytes = limits::kMiB;

std::string_view UpToNul(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

class Header {
 public:
  /// Takes the first bytes of the body along, which saves a read for each file.
  Status Read(const Content& tar, std::uint64_t offset) {
    return tar.ReadAt(offset, {block_.data(), std::min(block_.size(), tar.size() - offset)});
  }
  std::string_view StartOfBody(std::uint64_t body_bytes) const {
    return Field(kBlockBytes, std::min(body_bytes, kSniffedBytes));
  }

  bool IsZero() const {
    return std::ranges::all_of(Field(0, kBlockBytes), [](char c) { return c == 0; });
  }
  bool HasValidChecksum() const {
    const auto sum = [](std::string_view bytes) {
      return std::accumulate(bytes.begin(), bytes.end(), 0U,
                             [](unsigned total, unsigned char c) { return total + c; });
    };
    return Number(148, 8) == sum(Field(0, kBlockBytes)) - sum(Field(148, 8)) + (8 * ' ');
  }

  char Type() const { return block_[156]; }
  std::uint32_t Mode() const { return static_cast<std::uint32_t>(Number(100, 8).value_or(0644)); }
  std::uint64_t Size() const { return Number(124, 12).value_or(0); }
  std::string_view LinkTarget() const { return UpToNul(Field(157, 100)); }
  std::string Path() const {
    const std::string_view name = UpToNul(Field(0, 100));
    const bool is_ustar = Field(257, 8) == std::string_view("ustar\00000", 8);
    const std::string_view prefix = is_ustar ? UpToNul(Field(345, 155)) : "";
    return prefix.empty() ? std::string(name) : fmt::format("{}/{}", prefix, name);
  }

 private:
  std::string_view Field(std::size_t offset, std::size_t size) const {
    return {block_.data() + offset, size};
  }

  /// Octal, or base 256 behind a first byte of 0x80.
  std::optional<std::uint64_t> Number(std::size_t offset, std::size_t size) const {
    std::string_view field = Field(offset, size);
    if (!Consume(field, "\x80")) {
      field = Trim(field);
      return ParseUnsigned(field.substr(0, field.find_first_not_of("01234567")), 8);
    }
    std::uint64_t value = 0;
    for (const unsigned char byte : field)
      value = (std::min(value, limits::kUnpackedBytes) << 8) | byte;
    return value;
  }

  std::array<char, kBlockBytes + kSniffedBytes> block_{};
};

/// What pax records and GNU long names say about the next entry.
struct Overrides {
  std::optional<std::string> path;
  std::optional<std::string> link_target;
  std::optional<std::uint64_t> size;
  bool is_ambiguous = false;
};

/// node-tar splits a header into lines rather than by its lengths, drops a record that is not
/// UTF-8, and reads numbers as JavaScript does. It must not see other files than the gate judged.
bool IsAmbiguousRecord(std::string_view record) {
  if (Contains(record, "\n")) return Contains(record, "path=") || Contains(record, "size=");
  const auto [key, value] = Cut(record, "=");
  if (key == "size") return !ParseUnsigned(value);
  return key == "path" && (value.empty() || !IsUtf8(value));
}

Status ReadPaxRecords(std::string_view text, Overrides& overrides) {
  while (!UpToNul(text.substr(0, 1)).empty()) {
    const std::string_view digits = Cut(text, " ").first;
    const std::uint64_t length = ParseUnsigned(digits).value_or(0);
    if (length < digits.size() + 2 || length > text.size()) {
      return Error(Code::kUnsafeArchive, "a pax header is malformed");
    }
    const std::string_view record = text.substr(digits.size() + 1, length - digits.size() - 2);
    if (digits.starts_with('0') || text[length - 1] != '\n' || IsAmbiguousRecord(record))
      overrides.is_ambiguous = true;
    const auto [key, value] = Cut(record, "=");
    if (key == "path") overrides.path = value;
    if (key == "linkpath") overrides.link_target = value;
    if (key == "size") overrides.size = ParseUnsigned(value);
    text.remove_prefix(length);
  }
  return Ok{};
}

Status ReadExtension(char type, const Content& body, Overrides& overrides) {
  if (body.size() > kMaxExtensionBytes) {
    return Error(Code::kUnsafeArchive, "an extended header is larger than {}",
                 HumanSize(kMaxExtensionBytes));
  }
  const std::string text = TRY(body.ReadAll());
  if (type == 'x' || type == 'X') return ReadPaxRecords(text, overrides);
  if (type != 'g') {
    (type == 'K' ? overrides.link_target : overrides.path) = UpToNul(text);
    return Ok{};
  }
  Overrides global;
  TRY(ReadPaxRecords(text, global));
  overrides.is_ambiguous |= global.is_ambiguous;
  if (global.size) {
    return Error(Code::kUnsafeArchive,
                 "a global header sets sizes, which readers take differently");
  }
  return Ok{};
}

Kind KindOf(char type, std::string_view path) {
  switch (type) {
    case '\0':
    case '0':
      return path.ends_with('/') ? Kind::kDirectory : Kind::kFile;
    case '7':
      return Kind::kFile;
    case '1':
      return Kind::kHardLink;
    case '2':
      return Kind::kSymlink;
    case '5':
      return Kind::kDirectory;
    default:
      return Kind::kOther;
  }
}

class TarReader {
 public:
  explicit TarReader(const Content& tar) : tar_(tar) {}

  Result<TarListing> ReadAll() && {
    bool after_zero_block = false;
    for (std::size_t headers = 0; offset_ + kBlockBytes <= tar_.size(); ++headers) {
      if (listing_.entries.size() + listing_.bad_headers > limits::kArchiveEntries ||
          headers > 4 * limits::kArchiveEntries) {
        return Error(Code::kUnsafeArchive, "it has more than {} entries", limits::kArchiveEntries);
      }
      Header header;
      TRY(header.Read(tar_, offset_));
      offset_ += kBlockBytes;
      if (header.IsZero() && after_zero_block) break;
      after_zero_block = header.IsZero();
      if (!after_zero_block) TRY(ReadEntry(header));
    }
    return std::move(listing_);
  }

 private:
  Status ReadEntry(const Header& header) {
    const bool is_sound = header.HasValidChecksum();
    if (is_sound && Contains("xXgLNK", std::string(1, header.Type()))) {
      TRY(ReadExtension(header.Type(), TRY(TakeBody(header.Size())), overrides_));
      listing_.has_ambiguous_header |= overrides_.is_ambiguous;
      return Ok{};
    }
    TarEntry entry{.path = overrides_.path ? *overrides_.path : header.Path(),
                   .link_target = overrides_.link_target.value_or(std::string(header.LinkTarget())),
                   .mode = header.Mode()};
    entry.kind = KindOf(header.Type(), entry.path);
    const bool is_link = entry.kind == Kind::kSymlink || entry.kind == Kind::kHardLink;
    if (!is_sound || entry.path.empty() || is_link == header.LinkTarget().empty()) {
      ++listing_.bad_headers;
      return Ok{};
    }
    // Checked here as well as on use, so that long names cannot pile up in memory.
    if (std::max(entry.path.size(), entry.link_target.size()) > limits::kPathBytes) {
      return Error(Code::kUnsafeArchive, "the path '{:.200}' is too long", entry.path);
    }
    if (entry.kind != Kind::kDirectory) {
      entry.content = TRY(TakeBody(overrides_.size.value_or(header.Size())));
      entry.file_kind = SniffFile(header.StartOfBody(entry.content.size()));
    }
    overrides_ = {};
    listing_.entries.push_back(std::move(entry));
    return Ok{};
  }

  Result<Content> TakeBody(std::uint64_t size_bytes) {
    if (size_bytes > tar_.size() - offset_) {
      return Error(Code::kUnsafeArchive, "the tar data ends in the middle of a file");
    }
    Content body = tar_.Slice(offset_, size_bytes);
    offset_ += (size_bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    return body;
  }

  const Content& tar_;
  std::uint64_t offset_ = 0;
  Overrides overrides_;
  TarListing listing_;
};

}  // namespace

Result<TarListing> ListTar(const Content& tar) {
  return TarReader(tar).ReadAll();
}

Result<std::vector<TarEntry>> PackageEntriesOf(TarListing listing) {
  if (listing.bad_headers > 0) return Error(Code::kUnsafeArchive, "a tar file in it is damaged");
  std::vector<TarEntry> entries;
  std::map<std::string, Content> files;
  for (TarEntry& entry : listing.entries) {
    entry.path = TRY(CleanPath(entry.path).As(Code::kUnsafeArchive));
    if (entry.path.empty() || entry.kind == Kind::kOther) continue;
    if (entry.kind == Kind::kSymlink &&
        (entry.link_target.empty() || entry.link_target.size() > limits::kPathBytes)) {
      return Error(Code::kUnsafeArchive, "the link '{}' has no usable target", entry.path);
    }
    if (entry.kind == Kind::kHardLink) {
      const auto file = files.find(TRY(CleanPath(entry.link_target).As(Code::kUnsafeArchive)));
      if (file == files.end()) {
        return Error(Code::kUnsafeArchive, "'{}' is a hard link to no file in the package",
                     entry.path);
      }
      entry.kind = Kind::kFile;
      entry.content = file->second;
    }
    if (entry.kind == Kind::kFile) files[entry.path] = entry.content;
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace tidegate
