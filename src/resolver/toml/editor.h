#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/toml/outline.h"

namespace tidegate {

/// Changes lists of strings in valid TOML, and keeps the comments, layout and line endings. What it
/// adds may not fit, as to an inline table, so parse the result.
class TomlEditor {
 public:
  using KeyPath = std::vector<std::string>;

  /// It edits `text` in place.
  explicit TomlEditor(std::string& text);

  /// Replaces the item `at` of a list that has `size`, or else adds one. False if it finds no such
  /// list.
  bool PutInList(const KeyPath& path, std::size_t size, std::optional<std::size_t> at,
                 std::string_view value);
  /// For a key that is not there yet.
  void AddList(const KeyPath& path, std::string_view value);
  /// These take whole lines, which end in "\n".
  void Append(const std::string& lines);
  void AppendTable(const std::string& lines);

 private:
  void AppendItem(const TomlStatement& array, std::string_view value);
  std::string QuotedLike(TextSpan item, std::string_view value) const;
  std::size_t LineStart(std::size_t at) const { return text_.rfind('\n', at) + 1; }
  std::size_t LineEnd(std::size_t at) const;
  void Insert(std::size_t at, std::string_view lines);

  std::string& text_;
  std::string newline_;
};

}  // namespace tidegate
