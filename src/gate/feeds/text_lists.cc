#include "gate/feeds/text_lists.h"

#include <algorithm>
#include <initializer_list>

#include "core/text.h"
#include "gate/feeds/delimited_text.h"

namespace tidegate {
namespace {

/// A title and the like may stand above the header.
constexpr int kRowsSearchedForHeader = 10;

using Cells = std::vector<std::string>;
using Column = std::optional<std::size_t>;

struct Header {
  char delimiter = ',';
  std::size_t width = 0;
  Column ecosystem;
  Column name;
  Column target;
  std::optional<FeedFormat> format;
};

Column FindColumn(const Cells& titles, std::initializer_list<std::string_view> spellings) {
  for (const std::string_view spelling : spellings) {
    for (std::size_t column = 0; column < titles.size(); ++column) {
      if (Join(Words(ToLower(titles[column]), " -_"), "_") == spelling) return column;
    }
  }
  return std::nullopt;
}

std::optional<Header> ParseHeader(std::string_view line) {
  for (const char delimiter : {'\t', ',', ';'}) {
    const Result<Cells> titles = DelimitedText(line).NextRow(delimiter);
    if (!titles || titles->size() < 2) continue;
    Header header{.delimiter = delimiter,
                  .width = titles->size(),
                  .ecosystem = FindColumn(*titles, {"ecosystem"}),
                  .name = FindColumn(*titles, {"malicious_package", "name"}),
                  .target = FindColumn(*titles, {"target_package", "target"})};
    if (FindColumn(*titles, {"registered"})) header.format = FeedFormat::kHallucinated;
    if (header.target) header.format = FeedFormat::kKnownTypo;
    if (header.name) return header;
  }
  return std::nullopt;
}

Result<NameList> ParseRows(DelimitedText& text, const Header& header) {
  NameList list{.format = header.format};
  while (true) {
    const Cells cells = TRY(text.NextRow(header.delimiter));
    if (cells.empty()) return list;
    if (cells.size() < header.width && text.IsUnterminated()) {
      return Error(Code::kBadInput, "line {}: the file ends in the middle of a row",
                   text.line_number());
    }
    if (cells.size() <= std::max(header.name, header.ecosystem)) {
      return Error(Code::kBadInput, "line {}: the row has {}, and the header {}",
                   text.line_number(), Count(cells.size(), "column"), header.width);
    }
    const auto cell = [&](Column column) {
      return column && *column < cells.size() ? ToLower(cells[*column]) : "";
    };
    list.entries.push_back({.ecosystem = cell(header.ecosystem),
                            .name = cell(header.name),
                            .target = cell(header.target),
                            .line_number = text.line_number()});
  }
}

NameList ParseLines(DelimitedText text) {
  NameList list;
  for (std::string_view line = text.NextLine(); !line.empty(); line = text.NextLine()) {
    std::string_view name = Trim(Cut(line, "#").first);
    if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) {
      name = name.substr(1, name.size() - 2);
    }
    const auto [prefix, rest] = Cut(name, ":");
    const bool has_ecosystem = !rest.empty() && EcosystemNamed(prefix);
    list.entries.push_back({.ecosystem = std::string(has_ecosystem ? prefix : ""),
                            .name = ToLower(has_ecosystem ? Trim(rest) : name),
                            .line_number = text.line_number()});
  }
  return list;
}

}  // namespace

Result<NameList> ParseTextList(std::string_view text) {
  DelimitedText rows(text);
  for (int i = 0; i < kRowsSearchedForHeader; ++i) {
    if (const auto header = ParseHeader(rows.NextLine())) return ParseRows(rows, *header);
  }
  return ParseLines(DelimitedText(text));
}

}  // namespace tidegate
