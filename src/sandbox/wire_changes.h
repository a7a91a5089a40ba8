#pragma once

// The stream in which a guest reports changed files: records of a header, a path and a body, sorted
// bytewise by path, then a kEnd record, without which a cut stream could pass for a shorter one.
//
// Not tar, which has no record for a removal, and many that we would have to refuse: owners,
// devices, hard links, sparse maps.

#include <cstdint>
#include <string>
#include <string_view>

#include "sandbox/wire.h"

namespace tidegate::wire {

enum class Record : std::uint8_t {
  kEnd = 1,
  kRemoved,
  kDirectory,
  kFile,
  kExecutableFile,
  kSymlink,
};

struct RecordHeader {
  /// Of a file's content or a link's target. Other records have no body.
  std::uint64_t body_bytes = 0;
  std::uint32_t path_bytes = 0;
  /// A Record.
  std::uint32_t kind = 0;
};

/// All of a record but its body.
inline std::string StartRecord(Record kind, std::string_view path, std::uint64_t body_bytes) {
  std::string bytes = BytesOf(RecordHeader{.body_bytes = body_bytes,
                                           .path_bytes = static_cast<std::uint32_t>(path.size()),
                                           .kind = static_cast<std::uint32_t>(kind)});
  return bytes += path;
}

}  // namespace tidegate::wire
