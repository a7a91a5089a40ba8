#pragma once

// Lists a zip archive from its central directory.
//
// A zip says most things twice, and readers differ in which copy they believe: pip reads the
// directory, while uv and many scanners walk the local headers. libarchive's reader picks one and
// carries on. This one refuses any archive in which the two could differ, so that what we inspect
// is what anyone else would install.

#include <cstdint>
#include <string>
#include <vector>

#include "core/content.h"

namespace tidegate {

struct ZipEntry {
  enum class Kind : std::uint8_t { kFile, kDirectory, kSymlink };

  /// Clean (see core/tree_path.h), and UTF-8. Empty only for a directory.
  std::string path;
  Kind kind = Kind::kFile;
  bool is_executable = false;
  bool is_deflated = false;
  /// These two are claims until the entry is unpacked.
  std::uint32_t crc = 0;
  std::uint64_t size_bytes = 0;
  Content packed;
};

/// In stored order, without exact duplicates. Inflates nothing. Every byte of the archive belongs
/// to one entry or to the directory, and no file lies below another.
/// Fails with Code::kUnsafeArchive.
Result<std::vector<ZipEntry>> ListZip(const Content& zip, std::uint64_t max_unpacked_bytes);

}  // namespace tidegate
