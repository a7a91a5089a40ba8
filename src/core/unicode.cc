#include "core/unicode.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <clocale>
#include <cstdint>
#include <cuchar>

namespace tidegate {
namespace {

/// Makes the C library's conversions speak UTF-8 on this thread, whatever the user's locale.
class Utf8Locale {
 public:
  Utf8Locale() : former_(uselocale(Get())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(former_); }

 private:
  static locale_t Get() {
    static locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }
  locale_t former_;
};

constexpr char32_t kReplacement = 0xFFFD;

bool IsControl(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F);
}

bool HidesOrReordersText(char32_t c) {
  return c == 0xAD || c == 0x61C || (c >= 0x200B && c <= 0x200F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2060 && c <= 0x2069) || c == 0xFEFF || (c >= 0xE0000 && c <= 0xE007F);
}

}  // namespace

std::u32string DecodeUtf8(std::string_view text) {
  const Utf8Locale locale;
  std::u32string decoded;
  while (!text.empty()) {
    char32_t c = static_cast<unsigned char>(text.front());
    std::mbstate_t state{};
    const std::size_t length = c < 0x80 ? 1 : std::mbrtoc32(&c, text.data(), text.size(), &state);
    const bool valid = length <= text.size() && c <= 0x10FFFF;
    decoded += valid ? c : kReplacement;
    text.remove_prefix(valid ? length : 1);
  }
  return decoded;
}

std::string EncodeUtf8(std::u32string_view text) {
  const Utf8Locale locale;
  std::string encoded;
  for (const char32_t c : text) {
    std::array<char, MB_LEN_MAX> bytes{static_cast<char>(c)};
    std::mbstate_t state{};
    const std::size_t length = c < 0x80 ? 1 : std::c32rtomb(bytes.data(), c, &state);
    if (length <= bytes.size()) encoded.append(bytes.data(), length);
  }
  return encoded;
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string WithValidUtf8(std::string text) {
  if (IsAscii(text)) return text;
  return EncodeUtf8(DecodeUtf8(text));
}

std::string Printable(std::string_view text) {
  std::u32string safe;
  for (const char32_t c : DecodeUtf8(text)) {
    if (IsControl(c) || HidesOrReordersText(c)) {
      safe += DecodeUtf8(fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(c)));
    } else {
      safe += c;
    }
  }
  return EncodeUtf8(safe);
}

}  // namespace tidegate
