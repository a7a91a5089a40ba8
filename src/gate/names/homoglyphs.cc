#include "gate/names/homoglyphs.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate {
namespace {

struct Twins {
  char ascii;
  std::u32string_view others;
};

/// Accented Latin, then Cyrillic, Greek and others.
constexpr auto kTwins = std::to_array<Twins>({
    {'a', U"àáâãäåāăąạÀÁÂÃÄÅɑаАαάΑ"},
    {'b', U"ƀḅЬьВвΒβ"},
    {'c', U"çćĉċčÇсСϲⅽ"},
    {'d', U"ďđḍԁⅾ"},
    {'e', U"èéêëēĕėęěẹÈÉÊËеёЕεΕ"},
    {'f', U"ƒḟ"},
    {'g', U"ĝğġģɡց"},
    {'h', U"ĥħһНнΗհ"},
    {'i', U"ìíîïĩīĭįıịÌÍÎÏİɩіїІιίΙⅰ"},
    {'j', U"ĵȷјЈϳ"},
    {'k', U"ķкКκΚ\u212A"},
    {'l', U"ĺļľłӏӀⅼℓ"},
    {'m', U"ṃмМΜⅿ"},
    {'n', U"ñńņňÑпηΝո"},
    {'o', U"òóôõöøōŏőọÒÓÔÕÖØоОοόσΟօ"},
    {'p', U"ṗрРρΡ"},
    {'q', U"ԛզ"},
    {'r', U"ŕŗřг"},
    {'s', U"śŝşšșѕЅ"},
    {'t', U"ţťțтТτΤ"},
    {'u', U"ùúûüũūŭůűųụÙÚÛÜυμս"},
    {'v', U"ṿѵνⅴ"},
    {'w', U"ŵԝѡω"},
    {'x', U"×хХχΧⅹ"},
    {'y', U"ýÿŷÝуУүγΥ"},
    {'z', U"źżžΖ"},
    {'-', U"\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u00A0"},
    {'.', U"\u00B7\u2024\u3002"},
    {'/', U"\u2044\u2215"},
});

constexpr bool Within(char32_t c, char32_t first, char32_t last) {
  return c >= first && c <= last;
}

/// Soft hyphens, combining marks, joiners, direction marks and variation selectors.
bool TakesNoSpace(char32_t c) {
  return c == 0xAD || c == 0xFEFF || Within(c, 0x300, 0x36F) || Within(c, 0x200B, 0x200F) ||
         Within(c, 0x202A, 0x202E) || Within(c, 0x2060, 0x2069) || Within(c, 0xFE00, 0xFE0F);
}

char AsciiTwin(char32_t c) {
  if (c < 0x80) return static_cast<char>(c);
  // Full-width forms, then the mathematical alphabets (A to Z, a to z) and their digits.
  if (Within(c, 0xFF01, 0xFF5E)) return static_cast<char>(c - 0xFF01 + '!');
  if (Within(c, 0x1D400, 0x1D6A3)) return static_cast<char>((c - 0x1D400) % 26 + 'a');
  if (Within(c, 0x1D7CE, 0x1D7FF)) return static_cast<char>((c - 0x1D7CE) % 10 + '0');
  const auto* twins = std::ranges::find_if(
      kTwins, [c](const Twins& row) { return row.others.find(c) != std::u32string_view::npos; });
  return twins == kTwins.end() ? '?' : twins->ascii;
}

}  // namespace

std::string AsItReads(std::string_view text) {
  if (IsAscii(text)) return ToLower(text);
  std::string ascii;
  for (const char32_t c : DecodeUtf8(text)) {
    if (!TakesNoSpace(c)) ascii += AsciiTwin(c);
  }
  return ToLower(ascii);
}

}  // namespace tidegate
