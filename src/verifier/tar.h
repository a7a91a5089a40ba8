#pragma once

// Lists a tar stream without copying any file out of it.
//
// This is not libarchive's reader, because an image must hold what a package manager would have
// unpacked, and readers disagree on damaged archives: node-tar reads past a bad header or a lone
// zero block, where libarchive stops. Files behind such a block would reach its users, unseen by
// us.

#include <cstdint>
#include <string>
#include <vector>

#include "core/content.h"
#include "verifier/file_kind.h"

namespace tidegate {

struct TarEntry {
  enum class Kind : std::uint8_t { kFile, kDirectory, kSymlink, kHardLink, kOther };

  Kind kind = Kind::kOther;
  /// As the archive spells it: not yet safe to use.
  std::string path;
  std::string link_target;
  std::uint32_t mode = 0;
  Content content;
  FileKind file_kind = FileKind::kOther;
};

struct TarListing {
  std::vector<TarEntry> entries;
  /// Blocks that should have been headers and were skipped.
  std::size_t bad_headers = 0;
  /// Whether a pax header would give another reader other entries than these.
  bool has_ambiguous_header = false;
};

/// Reads ustar, GNU long names and pax. Fails with Code::kUnsafeArchive.
Result<TarListing> ListTar(const Content& tar);

/// The files, directories and symbolic links of a system package, with clean paths that are not
/// empty. A hard link has become a file, and devices are left out. Fails with Code::kUnsafeArchive.
Result<std::vector<TarEntry>> PackageEntriesOf(TarListing listing);

}  // namespace tidegate
