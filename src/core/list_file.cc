#include "core/list_file.h"

#include "core/text.h"

namespace tidegate {

Result<std::vector<ListLine>> ReadListLines(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return Error(Code::kBadInput, "it is not UTF-8 text").Hint("save it as UTF-8, not UTF-16");
  }
  std::vector<ListLine> lines;
  std::size_t number = 0;
  for (std::string_view line : Split(WithoutBom(text), Contains(text, "\n") ? "\n" : "\r")) {
    ++number;
    line = Trim(Cut(Cut(line, " #").first, "\t#").first);
    if (!line.empty() && !line.starts_with('#')) lines.push_back({number, line});
  }
  return lines;
}

}  // namespace tidegate
