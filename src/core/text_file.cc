#include "core/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "core/text.h"

namespace tidegate {
namespace {

struct Encoding {
  std::string_view mark;
  /// For iconv. Null for UTF-8.
  const char* name = nullptr;
};

Encoding EncodingOf(std::string_view bytes) {
  for (const Encoding encoding :
       {Encoding{"\xEF\xBB\xBF"}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}}) {
    if (bytes.starts_with(encoding.mark)) return encoding;
  }
  return {};
}

Result<std::string> Convert(std::string input, const char* from, const char* to) {
  if (from == nullptr || to == nullptr) return input;
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return Error::FromErrno("convert UTF-16");
  std::string output(2 * input.size(), '\0');
  char* next_in = input.data();
  char* next_out = output.data();
  std::size_t in_left = input.size();
  std::size_t out_left = output.size();
  iconv(converter, &next_in, &in_left, &next_out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return Error(Code::kBadInput, "not valid {}", from).Hint("save it as UTF-8");
  output.resize(output.size() - out_left);
  return output;
}

}  // namespace

Result<std::string> DecodeText(std::string_view bytes) {
  const auto [mark, name] = EncodingOf(bytes);
  return Convert(std::string(bytes.substr(mark.size())), name, "UTF-8");
}

Result<std::string> ConvertToUtf8(std::string_view bytes) {
  return Convert(std::string(bytes), EncodingOf(bytes).name, "UTF-8");
}

Result<std::string> EncodeLike(std::string_view original, std::string_view text) {
  const auto [mark, name] = EncodingOf(original);
  return std::string(mark) + TRY(Convert(std::string(text), "UTF-8", name));
}

Status CheckNoConflictMarkers(std::string_view text) {
  text = WithoutBom(text);
  constexpr std::string_view kMarker = "\n<<<<<<<";
  const std::size_t found = text.starts_with(kMarker.substr(1)) ? 0 : text.find(kMarker);
  if (found == std::string_view::npos) return Ok{};
  return Error(Code::kBadInput, "line {} holds a merge-conflict marker",
               1 + std::ranges::count(text.substr(0, found + 1), '\n'));
}

Result<std::vector<ListLine>> ReadListLines(std::string_view bytes) {
  const std::string text = TRY(DecodeText(bytes));
  if (text.find('\0') != std::string_view::npos) {
    return Error(Code::kBadInput, "it is not UTF-8 text").Hint("save it as UTF-8");
  }
  std::vector<ListLine> lines;
  std::size_t number = 0;
  for (std::string_view line : Split(text, Contains(text, "\n") ? "\n" : "\r")) {
    ++number;
    line = Trim(Cut(Cut(line, " #").first, "\t#").first);
    if (!line.empty() && !line.starts_with('#')) lines.push_back({number, std::string(line)});
  }
  return lines;
}

}  // namespace tidegate
