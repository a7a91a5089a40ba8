#include "gate/feeds/text_lists.h"

#include <csv.h>

#include <algorithm>
#include <initializer_list>

#include "core/text.h"

namespace tidegate {
namespace {

class CsvRow {
 public:
  /// When it is not strict, libcsv takes `"a" b` for an open quote, and swallows the rows after it.
  explicit CsvRow(char delimiter) : delimiter_(delimiter) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, delimiter);
  }
  CsvRow(const CsvRow&) = delete;
  CsvRow& operator=(const CsvRow&) = delete;
  ~CsvRow() { csv_free(&parser_); }

  /// Whether the row ends with `line`, which has its line break.
  bool AddLine(std::string_view line) {
    while (true) {
      line.remove_prefix(csv_parse(&parser_, line.data(), line.size(), OnCell, OnEnd, this));
      if (line.empty()) return is_whole_;
      // People type stray quotes. The rest of such a cell is plain text.
      csv_fini(&parser_, OnCell, nullptr, this);
      if (cells_.empty()) cells_.emplace_back();
      cells_.back() += Trim(TakeUntil(line, {&delimiter_, 1}));
      if (line.empty() || Trim(line.substr(1)).empty()) {
        cells_.resize(cells_.size() + std::ranges::count(line, delimiter_));
        return true;
      }
      line.remove_prefix(1);
    }
  }

  std::vector<std::string> TakeCells() { return std::move(cells_); }

 private:
  static void OnCell(void* text, std::size_t size_bytes, void* row) {
    static_cast<CsvRow*>(row)->cells_.emplace_back(Trim({static_cast<char*>(text), size_bytes}));
  }
  static void OnEnd(int /*terminator*/, void* row) { static_cast<CsvRow*>(row)->is_whole_ = true; }

  char delimiter_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool is_whole_ = false;
};

}  // namespace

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

Result<std::vector<std::string>> DelimitedText::NextRow(char delimiter) {
  std::string line(NextLine());
  const std::size_t first_line = line_number_;
  CsvRow row(delimiter);
  if (line.empty()) return row.TakeCells();
  while (!row.AddLine(line + '\n')) {
    if (rest_.empty())
      return Error(Code::kBadInput, "line {}: a quote is never closed", first_line);
    line = TakeLine();
  }
  return row.TakeCells();
}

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
