#include "core/unicode.h"

#include <fmt/core.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace tidegate {
namespace {

char32_t TakeCharacter(std::string_view& text) {
  constexpr char32_t kReplacement = 0xFFFD;
  std::int32_t c = 0;
  const auto size_bytes =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &c);
  text.remove_prefix(size_bytes > 0 ? size_bytes : 1);
  return size_bytes > 0 ? static_cast<char32_t>(c) : kReplacement;
}

void AppendCharacter(char32_t c, std::string& text) {
  std::array<std::uint8_t, 4> bytes{};
  const auto size_bytes = utf8proc_encode_char(static_cast<std::int32_t>(c), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), size_bytes);
}

bool ControlsOrHidesText(char32_t c) {
  switch (utf8proc_category(static_cast<std::int32_t>(c))) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return true;
    // The unassigned places among the invisible operators and the tags show as nothing too.
    default:
      return c == 0x2065 || (c >= 0xE0000 && c <= 0xE007F);
  }
}

}  // namespace

std::u32string DecodeUtf8(std::string_view text) {
  std::u32string decoded;
  while (!text.empty()) decoded += TakeCharacter(text);
  return decoded;
}

std::string EncodeUtf8(std::u32string_view text) {
  std::string encoded;
  for (const char32_t c : text) AppendCharacter(c, encoded);
  return encoded;
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

bool IsUtf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text);
}

std::string WithValidUtf8(std::string text) {
  if (IsUtf8(text)) return text;
  std::string valid;
  for (std::string_view rest = text; !rest.empty();) AppendCharacter(TakeCharacter(rest), valid);
  return valid;
}

std::string Printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    if (const char32_t c = TakeCharacter(text); ControlsOrHidesText(c)) {
      safe += fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(c));
    } else {
      AppendCharacter(c, safe);
    }
  }
  return safe;
}

}  // namespace tidegate
