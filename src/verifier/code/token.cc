#include "verifier/code/token.h"

#include <algorithm>
#include <optional>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::code {
namespace {

/// Takes the digits of an escape from the start of `rest`, which follows the backslash.
std::optional<std::uint64_t> TakeEscapedNumber(std::string_view& rest, Language language) {
  std::size_t skipped = 1;
  std::size_t digits = 0;
  std::size_t closing = 0;
  int base = 16;
  if (rest.starts_with("u{")) {
    skipped = 2;
    digits = std::min(rest.find_first_not_of("0123456789abcdefABCDEF", 2), rest.size()) - 2;
    closing = 1;
  } else if (IsOneOf(rest[0], 'x', 'u')) {
    digits = rest[0] == 'x' ? 2 : 4;
  } else if (rest[0] == 'U' && language == Language::kPython) {
    digits = 8;
  } else {
    skipped = 0;
    base = 8;
    while (digits < 3 && digits < rest.size() && rest[digits] >= '0' && rest[digits] < '8') {
      ++digits;
    }
  }
  if (digits == 0 || skipped + digits + closing > rest.size()) return std::nullopt;
  const auto number = ParseUnsigned(rest.substr(skipped, digits), base);
  if (number) rest.remove_prefix(skipped + digits + closing);
  return number;
}

/// A backslash before one joins two lines.
bool TakeLineBreak(std::string_view& rest, Language language) {
  return Consume(rest, "\r\n") || Consume(rest, "\n") || Consume(rest, "\r") ||
         (language == Language::kJavaScript &&
          (Consume(rest, "\xe2\x80\xa8") || Consume(rest, "\xe2\x80\xa9")));
}

}  // namespace

std::string Unescaped(std::string_view literal, Language language) {
  std::string text;
  text.reserve(literal.size());
  while (true) {
    const std::size_t plain = literal.find('\\');
    text += literal.substr(0, plain);
    if (plain == std::string_view::npos || plain + 1 == literal.size()) return text;
    literal.remove_prefix(plain + 1);
    if (TakeLineBreak(literal, language)) continue;
    if (const auto number = TakeEscapedNumber(literal, language)) {
      if (*number < 0x100) {
        text += static_cast<char>(*number);
      } else {
        const bool is_scalar = *number < 0xd800 || (*number > 0xdfff && *number < 0x110000);
        text += EncodeUtf8(std::u32string(1, is_scalar ? static_cast<char32_t>(*number) : U'?'));
      }
      continue;
    }
    const std::size_t control = std::string_view("nrtbfv").find(literal[0]);
    if (control != std::string_view::npos) {
      text += "\n\r\t\b\f\v"[control];
    } else {
      if (language == Language::kPython && !IsOneOf(literal[0], '\\', '"', '\'')) text += '\\';
      text += literal[0];
    }
    literal.remove_prefix(1);
  }
}

}  // namespace tidegate::code
