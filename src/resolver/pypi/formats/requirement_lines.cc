#include "resolver/pypi/formats/requirement_lines.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::pypi::formats {
namespace {

/// Where `sign` first begins a word, or the end of the line.
std::size_t FindAtWordStart(std::string_view line, char sign) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == sign && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t')) return at;
  }
  return line.size();
}

std::vector<std::string> UnquotedWords(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

std::vector<RequirementLine> SplitRequirementLines(std::string_view text) {
  std::vector<RequirementLine> lines;
  RequirementLine line;
  std::string joined;
  std::size_t number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t stop = std::min(text.find_first_of("\r\n", start), text.size());
    std::string_view piece = text.substr(start, stop - start);
    start = stop + (text.substr(stop).starts_with("\r\n") ? 2 : 1);
    ++number;

    piece = piece.substr(0, FindAtWordStart(piece, '#'));
    const bool continues = Trim(piece).ends_with('\\');
    if (continues) piece = piece.substr(0, piece.rfind('\\'));
    if (const std::string_view words = Trim(piece); !words.empty()) {
      const auto offset = static_cast<std::size_t>(words.data() - text.data());
      if (line.number == 0) line = {.number = number, .begin = offset};
      line.end = offset + words.size();
    }
    joined += piece;
    if (continues && start < text.size()) continue;

    const std::string_view whole = joined;
    const std::size_t options_at = FindAtWordStart(whole, '-');
    line.requirement = Trim(whole.substr(0, options_at));
    line.option_text = whole.substr(options_at);
    line.options = UnquotedWords(line.option_text);
    if (line.number != 0) lines.push_back(line);
    line = {};
    joined.clear();
  }
  return lines;
}

}  // namespace tidegate::pypi::formats
