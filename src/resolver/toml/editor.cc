#include "resolver/toml/editor.h"

#include <algorithm>

#include "core/text.h"
#include "core/toml.h"

namespace tidegate {

TomlEditor::TomlEditor(std::string& text)
    : text_(text), newline_(Contains(text, "\r\n") ? "\r\n" : "\n") {}

bool TomlEditor::PutInList(const KeyPath& path, std::size_t size, std::optional<std::size_t> at,
                           std::string_view value) {
  const std::vector<TomlStatement> outline = OutlineToml(text_);
  const auto array = std::ranges::find(outline, path, &TomlStatement::path);
  if (array == outline.end() || array->items.size() != size) return false;
  if (at) {
    const TextSpan item = array->items[*at];
    text_.replace(item.begin, item.end - item.begin, QuotedLike(item, value));
  } else if (size == 0) {
    const std::size_t close = array->span.end - 1;
    const bool is_open = LineStart(close) > array->span.begin;
    Insert(is_open ? LineStart(close) : close,
           fmt::format("{}    {},\n", is_open ? "" : "\n", TomlString(value)));
  } else {
    AppendItem(*array, value);
  }
  return true;
}

void TomlEditor::AppendItem(const TomlStatement& array, std::string_view value) {
  const TextSpan last = array.items.back();
  const std::string quoted = QuotedLike(last, value);
  const std::size_t start = LineStart(last.begin);
  const std::size_t line_end = LineEnd(last.end);
  const std::string indent = text_.substr(start, text_.find_first_not_of(" \t", start) - start);
  const std::size_t next = text_.find_first_not_of(" \t\r\n", last.end);
  if (start <= array.span.begin || line_end >= array.span.end ||
      (text_[next] == ',' && next > line_end)) {
    return Insert(last.end, ", " + quoted);
  }
  // After the line's comment, which stays with its entry.
  const bool has_comma = text_[next] == ',';
  Insert(line_end, fmt::format("\n{}{}{}", indent, quoted, has_comma ? "," : ""));
  if (!has_comma) Insert(last.end, ",");
}

void TomlEditor::AddList(const KeyPath& path, std::string_view value) {
  const KeyPath table(path.begin(), path.end() - 1);
  std::string entry = fmt::format(
      "{} = [\n    {},\n]", Contains(path.back(), ".") ? TomlString(path.back()) : path.back(),
      TomlString(value));
  // The last statement that is the table's header, is under it, or defines it by a dotted key.
  std::vector<TomlStatement> outline = OutlineToml(text_);
  std::ranges::reverse(outline);
  const auto last = std::ranges::find_if(outline, [&](const auto& statement) {
    return statement.header_size <= table.size() && statement.path.size() >= table.size() &&
           std::equal(table.begin(), table.end(), statement.path.begin());
  });
  if (last == outline.end()) {
    return AppendTable(fmt::format("[{}]\n{}\n", Join(table, "."), entry));
  }
  for (std::size_t at = table.size(); at > last->header_size; --at) {
    entry.insert(0, table[at - 1] + ".");
  }
  Insert(LineEnd(last->span.end), "\n" + entry);
}

void TomlEditor::Append(const std::string& lines) {
  const bool is_ended = text_.empty() || text_.ends_with('\n');
  Insert(text_.size(), is_ended ? lines : "\n" + lines);
}

void TomlEditor::AppendTable(const std::string& lines) {
  Append(Trim(text_).empty() ? lines : "\n" + lines);
}

std::string TomlEditor::QuotedLike(TextSpan item, std::string_view value) const {
  if (text_[item.begin] == '\'' && !Contains(value, "'")) return fmt::format("'{}'", value);
  return TomlString(value);
}

std::size_t TomlEditor::LineEnd(std::size_t at) const {
  return std::min(text_.find_first_of("\r\n", at), text_.size());
}

void TomlEditor::Insert(std::size_t at, std::string_view lines) {
  text_.insert(at, ReplaceAll(lines, "\n", newline_));
}

}  // namespace tidegate
