#include "gate/names/homoglyphs.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate {
namespace {

struct Twins {
  char ascii;
  std::u32string_view others;
};

/// What Unicode does not decompose into its twin: Latin, then Cyrillic, Greek and others.
constexpr auto kTwins = std::to_array<Twins>({
    {'a', U"ɑаАαΑ"},
    {'b', U"ƀЬьВвΒβ"},
    {'c', U"сСϲ"},
    {'d', U"đԁ"},
    {'e', U"еЕεΕ"},
    {'f', U"ƒ"},
    {'g', U"ɡց"},
    {'h', U"ħһНнΗհ"},
    {'i', U"ıɩіІιΙ"},
    {'j', U"ȷјЈϳ"},
    {'k', U"кКκΚ"},
    {'l', U"łӏӀ"},
    {'m', U"мМΜ"},
    {'n', U"пηΝո"},
    {'o', U"øØоОοσΟօ"},
    {'p', U"рРρΡ"},
    {'q', U"ԛզ"},
    {'r', U"г"},
    {'s', U"ѕЅ"},
    {'t', U"тТτΤ"},
    {'u', U"υμս"},
    {'v', U"ѵν"},
    {'w', U"ԝѡω"},
    {'x', U"×хХχΧ"},
    {'y', U"уУүγΥ"},
    {'z', U"Ζ"},
    {'-', U"\u2010\u2012\u2013\u2014\u2015\u2212\u00A0"},
    {'.', U"\u00B7\u3002"},
    {'/', U"\u2044\u2215"},
});

/// "?" if it has none.
char AsciiTwin(char32_t c) {
  if (c < 0x80) return static_cast<char>(c);
  const auto* twins = std::ranges::find_if(
      kTwins, [c](const Twins& row) { return row.others.find(c) != std::u32string_view::npos; });
  return twins == kTwins.end() ? '?' : twins->ascii;
}

/// Without its accents and its style, such as full width. Empty if it takes no space.
std::string TwinsOfParts(char32_t c) {
  constexpr int kOptions =
      UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK | UTF8PROC_IGNORE;
  constexpr int kLongestDecomposition = 18;
  std::array<std::int32_t, kLongestDecomposition> parts{};
  const auto count =
      utf8proc_decompose_char(static_cast<std::int32_t>(c), parts.data(), kLongestDecomposition,
                              static_cast<utf8proc_option_t>(kOptions), nullptr);
  std::string ascii;
  for (int i = 0; i < count; ++i) ascii += AsciiTwin(parts.at(i));
  return ascii;
}

}  // namespace

std::string AsItReads(std::string_view text) {
  if (IsAscii(text)) return ToLower(text);
  std::string ascii;
  for (const char32_t c : DecodeUtf8(text)) {
    const char twin = AsciiTwin(c);
    ascii += twin == '?' ? TwinsOfParts(c) : std::string(1, twin);
  }
  return ToLower(ascii);
}

}  // namespace tidegate
