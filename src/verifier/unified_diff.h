#pragma once

// Patches as git writes them. They are applied as the package managers apply them, which is
// more lenient than git: a hunk may have moved, and space at the end of a line does not count.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate {

struct Hunk {
  /// Where it expects the file's lines, from 0.
  std::size_t start = 0;
  /// Each begins with ' ', '-' or '+'.
  std::vector<std::string> lines;
  /// Set if it changes whether the file ends in a line break.
  std::optional<bool> ends_in_line_break;
};

/// What a patch does to one regular file.
struct FileDiff {
  /// Clean, and without "a/" and "b/". The first is empty for a new file, and the second for one
  /// that is deleted.
  std::string from;
  std::string to;
  bool is_copy = false;
  std::optional<bool> is_executable;
  std::vector<Hunk> hunks;
};

/// Fails with Code::kBadInput and the line, but quotes only paths. Refuses links, git's binary
/// patches, and paths that are absolute or have "..".
Result<std::vector<FileDiff>> ParseUnifiedDiff(std::string_view text);

/// The patch that undoes this one.
std::vector<FileDiff> Reversed(std::vector<FileDiff> diffs);

/// Code::kBadInput if a hunk fits nowhere.
Result<std::string> ApplyHunks(std::string_view text, const std::vector<Hunk>& hunks);

}  // namespace tidegate
