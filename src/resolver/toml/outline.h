#pragma once

// Where things lie in a TOML text, for edits that keep the rest as it is. The TOML library gives
// columns in characters, no place for comments, and rewrites a whole file.

#include <string>
#include <string_view>
#include <vector>

namespace tidegate {

struct TextSpan {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A table's header, or a key with its value.
struct TomlStatement {
  /// From the top of the document.
  std::vector<std::string> path;
  /// How many of those come from the header that it is under. All of them, for a header.
  std::size_t header_size = 0;
  /// The value, or the header itself.
  TextSpan span;
  /// If the value is an array.
  std::vector<TextSpan> items;
};

/// `text` must be valid TOML. Inline tables are not looked into.
std::vector<TomlStatement> OutlineToml(std::string_view text);

}  // namespace tidegate
