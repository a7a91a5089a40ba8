#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive_facts.h"
#include "core/content.h"

namespace tidegate {

/// What a file's first bytes say that it is. Archive readers tell it while those bytes are at hand.
enum class FileKind : std::uint8_t { kOther, kElf, kPe, kMachO, kCompressed };

/// As much as SniffFile() looks at.
inline constexpr std::size_t kSniffedBytes = 64;

FileKind SniffFile(std::string_view head);

/// Gathers the native code among an archive's files. Only a compressed file is read, and only its
/// start. An archive with too many that are slow to open is refused, as one could hide among them.
class ExecutableFinder {
 public:
  Status Add(std::string_view path, FileKind kind, const Content& content);
  std::vector<ArchiveFacts::Executable> Finish() && { return std::move(found_); }

 private:
  std::vector<ArchiveFacts::Executable> found_;
  std::size_t slow_files_ = 0;
};

}  // namespace tidegate
