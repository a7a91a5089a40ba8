#pragma once

// Text files that people write, and the one place where their bytes become text.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate {

/// A file's text in UTF-8, without a byte-order mark. The mark alone says that a file is UTF-16.
/// Not for a file that another tool reads as UTF-8 whatever it starts with, as git does .gitignore:
/// we would see other lines than it does.
Result<std::string> DecodeText(std::string_view bytes);
/// The same, but a mark stays as U+FEFF, for a copy that is compared or hashed.
Result<std::string> ConvertToUtf8(std::string_view bytes);
/// Undoes DecodeText(): `text` with the encoding and the mark of the file `original`.
Result<std::string> EncodeLike(std::string_view original, std::string_view text);

/// Fails, naming the line, if `text` still holds the markers of an unfinished merge.
Status CheckNoConflictMarkers(std::string_view text);

struct ListLine {
  /// From 1.
  std::size_t number;
  std::string text;
};

/// The entries of a file with one a line. Its encoding, line endings, surrounding space, blank
/// lines and "#" comments make no difference.
Result<std::vector<ListLine>> ReadListLines(std::string_view bytes);

}  // namespace tidegate
