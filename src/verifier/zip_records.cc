#include "verifier/zip_records.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <initializer_list>
#include <optional>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate::zip {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kLocalMagic = "PK\3\4";
constexpr std::string_view kDescriptorMagic = "PK\7\10";
constexpr std::string_view kDirectoryMagic = "PK\1\2";
constexpr std::string_view kEnd64Magic = "PK\6\6";
constexpr std::string_view kLocatorMagic = "PK\6\7";
constexpr std::string_view kEndMagic = "PK\5\6";

constexpr std::size_t kLocalBytes = 30;
constexpr std::size_t kDirectoryRecordBytes = 46;
constexpr std::size_t kEnd64Bytes = 56;
constexpr std::size_t kLocatorBytes = 20;
constexpr std::size_t kEndBytes = 22;
constexpr std::uint64_t kMaxDirectoryBytes = 64 * limits::kMiB;

constexpr std::uint16_t kZip64Field = 1;
constexpr std::uint16_t kUnicodePathField = 0x7075;

template <typename T>
T Load(std::string_view record, std::size_t offset) {
  T value{};
  assert(offset + sizeof value <= record.size());
  std::memcpy(&value, record.data() + offset, sizeof value);
  return value;
}

/// Local headers and directory records share these fields, at different offsets.
void LoadDescription(std::string_view fields, Description& entry) {
  entry.flags = Load<std::uint16_t>(fields, 0);
  entry.method = Load<std::uint16_t>(fields, 2);
  entry.crc = Load<std::uint32_t>(fields, 8);
  entry.packed_bytes = Load<std::uint32_t>(fields, 12);
  entry.size_bytes = Load<std::uint32_t>(fields, 16);
}

/// Fills those of `numbers` that were too large for their 32 bits.
Status ReadExtraFields(std::string_view extra, std::string_view name,
                       std::initializer_list<std::uint64_t*> numbers) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kUnsafeArchive, "'{:.200}' {}", name, reason);
  };
  std::optional<std::string_view> zip64;
  // Up to three bytes may be left: tools that align entries pad this way.
  while (extra.size() >= 4) {
    const auto id = Load<std::uint16_t>(extra, 0);
    const std::string_view field = extra.substr(4, Load<std::uint16_t>(extra, 2));
    if (field.size() != Load<std::uint16_t>(extra, 2)) return refuse("has a malformed extra field");
    extra.remove_prefix(4 + field.size());
    if (id == kUnicodePathField && (field.size() < 5 || field.substr(5) != name)) {
      return refuse("has another name in its Unicode path field");
    }
    if (id == kZip64Field && std::exchange(zip64, field)) return refuse("has two zip64 fields");
  }
  for (std::uint64_t* number : numbers) {
    if (*number != UINT32_MAX || !zip64) continue;
    if (zip64->size() < 8) return refuse("has too short a zip64 field");
    *number = Load<std::uint64_t>(*zip64, 0);
    zip64->remove_prefix(8);
  }
  return Ok{};
}

/// The place in `tail` of the one end record whose comment ends where the archive does.
Result<std::size_t> FindEndRecord(std::string_view tail) {
  for (std::size_t at = tail.find(kEndMagic); at != std::string_view::npos;
       at = tail.find(kEndMagic, at + 1)) {
    if (at + kEndBytes > tail.size() ||
        at + kEndBytes + Load<std::uint16_t>(tail, at + 20) != tail.size()) {
      continue;
    }
    if (!Contains(tail.substr(at + kEndBytes), kEndMagic)) return at;
    return Error(Code::kUnsafeArchive, "the zip's comment holds a second end record");
  }
  return Error(Code::kUnsafeArchive, "it is not a zip, is cut off, or has data after its end");
}

struct End {
  std::uint64_t entries = 0;
  std::uint64_t directory_bytes = 0;
  std::uint64_t directory_offset = 0;
  /// Where the end records start.
  std::uint64_t offset = 0;
};

/// `before` is what precedes the plain end record, and ends with a zip64 locator.
Result<End> ReadEnd64(std::string_view before, const End& plain) {
  const Error malformed(Code::kUnsafeArchive, "the zip64 end record is malformed");
  if (before.size() < kEnd64Bytes + kLocatorBytes) return malformed;
  const std::string_view record = before.substr(before.size() - kEnd64Bytes - kLocatorBytes);
  const std::string_view locator = record.substr(kEnd64Bytes);
  const End end{Load<std::uint64_t>(record, 32), Load<std::uint64_t>(record, 40),
                Load<std::uint64_t>(record, 48), plain.offset - record.size()};
  if (!record.starts_with(kEnd64Magic) || Load<std::uint64_t>(record, 4) != kEnd64Bytes - 12 ||
      Load<std::uint64_t>(record, 16) != 0 || Load<std::uint64_t>(record, 24) != end.entries ||
      Load<std::uint32_t>(locator, 4) != 0 || Load<std::uint64_t>(locator, 8) != end.offset ||
      Load<std::uint32_t>(locator, 16) > 1) {
    return malformed;
  }
  const auto agrees = [](std::uint64_t narrow, std::uint64_t wide, std::uint64_t overflow) {
    return narrow == wide || narrow == overflow;
  };
  if (agrees(plain.entries, end.entries, UINT16_MAX) &&
      agrees(plain.directory_bytes, end.directory_bytes, UINT32_MAX) &&
      agrees(plain.directory_offset, end.directory_offset, UINT32_MAX)) {
    return end;
  }
  return Error(Code::kUnsafeArchive, "the zip's two end records disagree");
}

Result<End> ReadEnd(const Content& zip) {
  const std::uint64_t tail_bytes =
      std::min<std::uint64_t>(zip.size(), kEnd64Bytes + kLocatorBytes + kEndBytes + UINT16_MAX);
  const std::string tail = TRY(zip.Slice(zip.size() - tail_bytes, tail_bytes).ReadAll());
  const std::size_t at = TRY(FindEndRecord(tail));
  const std::string_view record = std::string_view(tail).substr(at);
  const End end{Load<std::uint16_t>(record, 10), Load<std::uint32_t>(record, 12),
                Load<std::uint32_t>(record, 16), zip.size() - record.size()};
  const std::string_view before(tail.data(), at);
  if (at >= kLocatorBytes && before.substr(at - kLocatorBytes).starts_with(kLocatorMagic)) {
    return ReadEnd64(before, end);
  }
  if (Load<std::uint32_t>(record, 4) != 0 || Load<std::uint16_t>(record, 8) != end.entries) {
    return Error(Code::kUnsafeArchive, "the zip is one part of several");
  }
  return end;
}

Result<DirectoryRecord> TakeDirectoryRecord(std::string_view& bytes) {
  const auto malformed = [] {
    return Error(Code::kUnsafeArchive, "the zip's directory is malformed");
  };
  if (bytes.size() < kDirectoryRecordBytes || !bytes.starts_with(kDirectoryMagic))
    return malformed();
  const std::size_t name_bytes = Load<std::uint16_t>(bytes, 28);
  const std::size_t extra_bytes = Load<std::uint16_t>(bytes, 30);
  const std::size_t total_bytes =
      kDirectoryRecordBytes + name_bytes + extra_bytes + Load<std::uint16_t>(bytes, 32);
  if (total_bytes > bytes.size()) return malformed();

  DirectoryRecord record;
  LoadDescription(bytes.substr(8), record);
  record.name = bytes.substr(kDirectoryRecordBytes, name_bytes);
  record.mode = Load<std::uint16_t>(bytes, 40);
  record.header_offset = Load<std::uint32_t>(bytes, 42);
  TRY(ReadExtraFields(bytes.substr(kDirectoryRecordBytes + name_bytes, extra_bytes), record.name,
                      {&record.size_bytes, &record.packed_bytes, &record.header_offset}));
  bytes.remove_prefix(total_bytes);
  return record;
}

}  // namespace

Result<Directory> ReadDirectory(const Content& zip) {
  const End end = TRY(ReadEnd(zip));
  if (end.entries > limits::kArchiveEntries) {
    return Error(Code::kUnsafeArchive, "it has more than {} entries", limits::kArchiveEntries);
  }
  if (end.directory_offset > end.offset ||
      end.offset - end.directory_offset != end.directory_bytes) {
    return Error(Code::kUnsafeArchive, "the zip's directory is not where its end record says");
  }
  if (end.directory_bytes > kMaxDirectoryBytes) {
    return Error(Code::kUnsafeArchive, "the zip's directory is larger than the limit of {}",
                 HumanSize(kMaxDirectoryBytes));
  }
  const std::string bytes = TRY(zip.Slice(end.directory_offset, end.directory_bytes).ReadAll());
  std::string_view rest = bytes;
  Directory directory{.offset = end.directory_offset};
  while (directory.records.size() < end.entries) {
    directory.records.push_back(TRY(TakeDirectoryRecord(rest)));
  }
  if (rest.empty()) return directory;
  return Error(Code::kUnsafeArchive, "the zip's directory holds more than its end record counts");
}

Result<LocalHeader> ReadLocalHeader(const Content& entry) {
  const auto missing = [] {
    return Error(Code::kUnsafeArchive, "its local header is missing or overlaps another entry");
  };
  // One read nearly always takes in the name and the extra fields too.
  constexpr std::uint64_t kUsualBytes = 512;
  std::string bytes = TRY(entry.Slice(0, std::min(entry.size(), kUsualBytes)).ReadAll());
  if (bytes.size() < kLocalBytes || !bytes.starts_with(kLocalMagic)) return missing();
  const std::size_t name_bytes = Load<std::uint16_t>(bytes, 26);
  const std::size_t extra_bytes = Load<std::uint16_t>(bytes, 28);
  const std::size_t total_bytes = kLocalBytes + name_bytes + extra_bytes;
  if (total_bytes > entry.size()) return missing();
  if (total_bytes > bytes.size()) bytes = TRY(entry.Slice(0, total_bytes).ReadAll());

  const std::string_view view = bytes;
  LocalHeader header;
  LoadDescription(view.substr(6), header);
  header.name = view.substr(kLocalBytes, name_bytes);
  header.rest = entry.Slice(total_bytes, entry.size() - total_bytes);
  TRY(ReadExtraFields(view.substr(kLocalBytes + name_bytes, extra_bytes), header.name,
                      {&header.size_bytes, &header.packed_bytes}));
  return header;
}

bool IsDescriptorOf(std::string_view bytes, const Description& entry) {
  if (bytes.size() % 8 == 0 && !Consume(bytes, kDescriptorMagic)) return false;
  if ((bytes.size() != 12 && bytes.size() != 20) || Load<std::uint32_t>(bytes, 0) != entry.crc)
    return false;
  return bytes.size() == 12 ? Load<std::uint32_t>(bytes, 4) == entry.packed_bytes &&
                                  Load<std::uint32_t>(bytes, 8) == entry.size_bytes
                            : Load<std::uint64_t>(bytes, 4) == entry.packed_bytes &&
                                  Load<std::uint64_t>(bytes, 12) == entry.size_bytes;
}

}  // namespace tidegate::zip
