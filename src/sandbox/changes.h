#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/content.h"

namespace tidegate {

/// One difference that a task made to its watched folder.
struct Change {
  /// kRemoved takes everything below the path with it.
  enum class Kind : std::uint8_t { kRemoved, kDirectory, kFile, kSymlink };

  Kind kind = Kind::kRemoved;
  /// Clean, not empty, and relative to the watched folder.
  std::string path;
  bool executable = false;
  /// A slice of the stream.
  Content content;
  /// Not empty, and free of NUL bytes. It may lead anywhere.
  std::string link_target;
};

/// Reads the untrusted stream that Task::on_changes got. The changes are sorted by path, so parents
/// come before their children, and are to be applied in order: a path whose kind changed appears
/// twice, first as kRemoved.
///
/// No change lies below a file, link or removal of the same stream. Only the caller can check that
/// none lies below a link that was there before, or in a path that it left unwatched.
Result<std::vector<Change>> ParseChanges(const Content& stream);

// Writes the stream that ParseChanges() reads. The caller keeps the changes in order.

Status WriteChange(const Change& change, const Sink& sink);
Status EndChanges(const Sink& sink);
/// Fails once the stream of the changes to `folder` has grown past its limit.
Status CheckChangesSize(std::uint64_t size_bytes, std::string_view folder);

}  // namespace tidegate
