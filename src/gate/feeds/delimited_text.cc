#include "gate/feeds/delimited_text.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {

std::string_view DelimitedText::TakeLine() {
  const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
  rest_.remove_prefix(line.size());
  is_unterminated_ = !Consume(rest_, "\r\n") && !Consume(rest_, "\n") && !Consume(rest_, "\r");
  ++line_number_;
  return line;
}

std::string_view DelimitedText::NextLine() {
  while (!rest_.empty()) {
    const std::string_view line = TakeLine();
    // A spreadsheet saves a blank row as its delimiters alone.
    const std::size_t start = line.find_first_not_of(" \t,;\"");
    if (start != std::string_view::npos && line[start] != '#') return line;
  }
  return {};
}

/// Reads from just after an opening quote to just after the closing one, on whichever line.
Result<std::string> DelimitedText::TakeQuoted(std::string_view& line) {
  const std::size_t first_line = line_number_;
  std::string cell;
  while (true) {
    const std::size_t quote = line.find('"');
    cell += line.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (rest_.empty()) {
        return Error(Code::kBadInput, "line {}: a quote is never closed", first_line);
      }
      cell += '\n';
      line = TakeLine();
      continue;
    }
    line.remove_prefix(quote + 1);
    if (!Consume(line, "\"")) return cell;
    cell += '"';
  }
}

Result<std::vector<std::string>> DelimitedText::NextRow(char delimiter) {
  std::vector<std::string> cells;
  std::string_view line = NextLine();
  for (bool has_more = !line.empty(); has_more;) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    std::string cell = Consume(line, "\"") ? TRY(TakeQuoted(line)) : "";
    const std::size_t end = line.find(delimiter);
    cell += line.substr(0, end);
    cells.emplace_back(Trim(cell));
    has_more = end != std::string_view::npos;
    if (has_more) line.remove_prefix(end + 1);
  }
  return cells;
}

}  // namespace tidegate
