#include "api/mirror/escaping.h"

#include <fmt/core.h>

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

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    encoded += IsAlphanumericOr({&c, 1}, kept)
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string HtmlEscaped(std::string_view text) {
  std::string escaped = ReplaceAll(WithValidUtf8(std::string(text)), "&", "&amp;");
  return ReplaceAll(ReplaceAll(ReplaceAll(escaped, "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
}

}  // namespace tidegate::api
