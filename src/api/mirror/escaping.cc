#include "api/mirror/escaping.h"

#include <algorithm>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::api {

std::string SafeLine(std::string_view text) {
  constexpr std::size_t kMostBytes = 1000;
  std::string line(text.substr(0, kMostBytes));
  std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

std::string HtmlEscaped(std::string_view text) {
  std::string escaped = ReplaceAll(WithValidUtf8(std::string(text)), "&", "&amp;");
  return ReplaceAll(ReplaceAll(ReplaceAll(escaped, "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
}

}  // namespace tidegate::api
