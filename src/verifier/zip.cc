#include "verifier/zip.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "core/digest.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "core/unicode.h"
#include "verifier/zip_records.h"

namespace tidegate {
namespace zip {
namespace {

constexpr std::uint16_t kStored = 0;
constexpr std::uint16_t kDeflated = 8;
/// Encrypted, a patch, strongly encrypted, and with masked headers.
constexpr std::uint16_t kUnreadableFlags = 0x0001 | 0x0020 | 0x0040 | 0x2000;

Error Unsafe(std::string_view reason) {
  return {Code::kUnsafeArchive, "{}", reason};
}

Status CheckUnpackedSize(const Directory& directory, std::uint64_t zip_bytes,
                         std::uint64_t max_bytes) {
  max_bytes = std::min(
      max_bytes, std::max(zip_bytes * limits::kCompressionRatio, limits::kAlwaysUnpackedBytes));
  std::uint64_t left_bytes = max_bytes;
  for (const DirectoryRecord& record : directory.records) {
    if (record.size_bytes > left_bytes) {
      return Error(Code::kUnsafeArchive,
                   "its {} unpack to more than {}, as a decompression bomb would",
                   HumanSize(zip_bytes), HumanSize(max_bytes));
    }
    left_bytes -= record.size_bytes;
  }
  return Ok{};
}

Status CheckAgreement(const LocalHeader& local, const DirectoryRecord& record) {
  const auto differs = [&](std::uint64_t in_header, std::uint64_t in_directory) {
    return in_header != in_directory && (in_header != 0 || !local.HasDescriptor());
  };
  const auto disagreement = [](std::string_view field) {
    return Error(Code::kUnsafeArchive, "its local header and the directory disagree on its {}",
                 field);
  };
  if (((local.flags | record.flags) & kUnreadableFlags) != 0) return Unsafe("it is encrypted");
  if (local.name != record.name) return disagreement("name");
  if (local.method != record.method) return disagreement("compression method");
  if (differs(local.crc, record.crc)) return disagreement("CRC");
  if (differs(local.size_bytes, record.size_bytes) ||
      differs(local.packed_bytes, record.packed_bytes)) {
    return disagreement("size");
  }
  return Ok{};
}

/// `span` reaches from the entry's header to the next entry's, and must hold nothing else.
Result<Content> FindPackedBytes(const DirectoryRecord& record, const Content& span) {
  const LocalHeader local = TRY(ReadLocalHeader(span));
  TRY(CheckAgreement(local, record));
  if (record.packed_bytes > local.rest.size()) return Unsafe("it overlaps what follows it");
  const Content after =
      local.rest.Slice(record.packed_bytes, local.rest.size() - record.packed_bytes);
  if (after.size() > (local.HasDescriptor() ? kLongestDescriptorBytes : 0)) {
    return Unsafe("bytes that the directory does not list follow it");
  }
  if (local.HasDescriptor() && !IsDescriptorOf(TRY(after.ReadAll()), record)) {
    return Unsafe("its data descriptor and the directory disagree");
  }
  return local.rest.Slice(0, record.packed_bytes);
}

Result<ZipEntry> ReadEntry(const DirectoryRecord& record, const Content& span) {
  const std::string& name = record.name;
  if (name.starts_with('/')) return Unsafe("its path is absolute");
  if (Contains(name, "\\")) return Unsafe("its path holds a backslash");
  if (!IsUtf8(name)) return Unsafe("its path is not UTF-8");
  ZipEntry entry{.is_deflated = record.method == kDeflated,
                 .crc = record.crc,
                 .size_bytes = record.size_bytes};
  entry.path = TRY(CleanPath(name).As(Code::kUnsafeArchive));
  entry.packed = TRY(FindPackedBytes(record, span));

  if (record.method != kStored && record.method != kDeflated) {
    return Error(Code::kUnsafeArchive, "its compression method, {}, is neither stored nor deflate",
                 record.method);
  }
  if (!entry.is_deflated && record.packed_bytes != record.size_bytes) {
    return Unsafe("it is stored, yet has two sizes");
  }
  if (name.ends_with('/')) {
    if (record.size_bytes != 0) return Unsafe("it is a folder, yet has content");
    entry.kind = ZipEntry::Kind::kDirectory;
  } else if (entry.path.empty()) {
    return Unsafe("it has no name");
  } else if (S_ISLNK(record.mode)) {
    entry.kind = ZipEntry::Kind::kSymlink;
  } else {
    entry.is_executable = (record.mode & 0111) != 0;
  }
  return entry;
}

Result<Hash> HashOfPacked(const ZipEntry& entry) {
  Hasher hasher;
  TRY(entry.packed.CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish();
}

/// Equal CRCs prove nothing, as they are easy to forge.
Result<bool> AreCopies(const ZipEntry& a, const ZipEntry& b) {
  const auto traits = [](const ZipEntry& entry) {
    return std::tuple(entry.kind, entry.is_executable, entry.is_deflated, entry.crc,
                      entry.size_bytes, entry.packed.size());
  };
  if (traits(a) != traits(b)) return false;
  const Hash first = TRY(HashOfPacked(a));
  return first == TRY(HashOfPacked(b));
}

Result<std::vector<ZipEntry>> WithoutDuplicates(std::vector<ZipEntry> entries) {
  std::vector<ZipEntry> unique;
  // The keys below point into it.
  unique.reserve(entries.size());
  std::map<std::string_view, const ZipEntry*> files;
  for (ZipEntry& entry : entries) {
    const bool is_file = entry.kind != ZipEntry::Kind::kDirectory;
    if (const auto earlier = files.find(entry.path); is_file && earlier != files.end()) {
      if (TRY(AreCopies(*earlier->second, entry))) continue;
      return Error(Code::kUnsafeArchive, "it holds two different files named '{:.200}'",
                   entry.path);
    }
    unique.push_back(std::move(entry));
    if (is_file) files.emplace(unique.back().path, &unique.back());
  }
  for (const auto& [path, entry] : files) {
    const auto below = files.lower_bound(std::string(path) + '/');
    if (below != files.end() && IsWithin(below->first, path)) {
      return Error(Code::kUnsafeArchive, "'{:.200}' is both a file and a folder", path);
    }
  }
  return unique;
}

Result<std::vector<ZipEntry>> ReadEntries(const Content& zip, Directory directory) {
  std::vector<DirectoryRecord>& records = directory.records;
  std::ranges::sort(records, {}, &DirectoryRecord::header_offset);
  if ((records.empty() ? directory.offset : records.front().header_offset) != 0) {
    return Unsafe("bytes that the zip's directory does not list precede its first entry");
  }
  if (!records.empty() && records.back().header_offset > directory.offset) {
    return Unsafe("an entry lies beyond the start of the zip's directory");
  }
  std::vector<ZipEntry> entries;
  entries.reserve(records.size());
  for (std::size_t next = 1; const DirectoryRecord& record : records) {
    const std::uint64_t end =
        next < records.size() ? records[next].header_offset : directory.offset;
    ++next;
    Result<ZipEntry> entry =
        ReadEntry(record, zip.Slice(record.header_offset, end - record.header_offset));
    if (!entry)
      return std::move(entry).error().While(fmt::format("the entry '{:.200}'", record.name));
    entries.push_back(*std::move(entry));
  }
  return entries;
}

}  // namespace
}  // namespace zip

Result<std::vector<ZipEntry>> ListZip(const Content& zip, std::uint64_t max_unpacked_bytes) {
  zip::Directory directory = TRY(zip::ReadDirectory(zip));
  TRY(zip::CheckUnpackedSize(directory, zip.size(), max_unpacked_bytes));
  std::vector<ZipEntry> entries = TRY(zip::ReadEntries(zip, std::move(directory)));
  return zip::WithoutDuplicates(std::move(entries));
}

}  // namespace tidegate
