#pragma once

// The records of the zip format, as PKWARE's APPNOTE lays them out. For zip.cc alone.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/content.h"

namespace tidegate::zip {

/// What the directory and a local header both say about an entry, with zip64 sizes filled in.
struct Description {
  bool HasDescriptor() const { return (flags & 8) != 0; }

  std::string name;
  std::uint16_t flags = 0;
  std::uint16_t method = 0;
  std::uint32_t crc = 0;
  std::uint64_t packed_bytes = 0;
  std::uint64_t size_bytes = 0;
};

struct DirectoryRecord : Description {
  /// The Unix file type and permissions; zero from other systems.
  std::uint16_t mode = 0;
  std::uint64_t header_offset = 0;
};

struct Directory {
  std::uint64_t offset = 0;
  std::vector<DirectoryRecord> records;
};

struct LocalHeader : Description {
  /// What follows the header, up to the end of the content that it was read from.
  Content rest;
};

/// The directory and the end records must fill the end of `zip` exactly.
Result<Directory> ReadDirectory(const Content& zip);
/// Reads the header at the start of `entry`.
Result<LocalHeader> ReadLocalHeader(const Content& entry);
/// Whether `bytes` are exactly a data descriptor, in any of its four forms, for `entry`.
bool IsDescriptorOf(std::string_view bytes, const Description& entry);
inline constexpr std::uint64_t kLongestDescriptorBytes = 24;

}  // namespace tidegate::zip
