#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tidegate::code {

enum class Language : std::uint8_t { kJavaScript, kPython };

/// An identifier, as its FNV-1a hash. Two that collide are taken for one, which costs precision.
using Name = std::uint32_t;

inline constexpr Name kEmptyName = 2166136261U;
constexpr Name Extended(Name name, char c) {
  return (name ^ static_cast<unsigned char>(c)) * 16777619U;
}
constexpr Name NameOf(std::string_view text) {
  Name name = kEmptyName;
  for (const char c : text) name = Extended(name, c);
  return name;
}
consteval Name operator""_name(const char* text, std::size_t size) {
  return NameOf({text, size});
}
template <typename T, typename... Others>
constexpr bool IsOneOf(const T& value, const Others&... others) {
  return ((value == others) || ...);
}

enum class Lexeme : std::uint8_t {
  kEnd,
  kName,
  kNumber,
  kString,
  /// The texts before, between and after the fields of a template or an f-string.
  kTemplateHead,
  kTemplateMiddle,
  kTemplateTail,
  kRegex,
  /// Only in Python, and outside brackets.
  kNewline,
  kOpenParen,
  kOpenSquare,
  kOpenCurly,
  kCloseParen,
  kCloseSquare,
  kCloseCurly,
  kDot,
  kComma,
  kSemicolon,
  kColon,
  kQuestion,
  kArrow,
  kSpread,
  kAssign,
  /// "++" or "--".
  kStep,
  kArithmetic,
  kComparison,
  kLogical,
  kNot,
  kOther,
};

// The kinds of byte that a string holds, which spare most strings a second look.
inline constexpr std::uint8_t kHasEscape = 1;
inline constexpr std::uint8_t kHasPunctuation = 2;
inline constexpr std::uint8_t kHasSpace = 4;
inline constexpr std::uint8_t kHasWideByte = 8;

struct Token {
  Lexeme kind = Lexeme::kEnd;
  /// An operator's first character, or a string's kinds of byte.
  std::uint8_t detail = 0;
  /// A name; or for kNewline, the next line's indentation.
  Name name = 0;
  /// A string's range leaves out its quotes.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// The value of a string literal that has escapes.
std::string Unescaped(std::string_view literal, Language language);

}  // namespace tidegate::code
