#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tidegate {

constexpr bool IsDigit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool IsLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool IsAlphanumeric(char c) {
  return IsDigit(c) || IsLetter(c);
}
constexpr bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether every byte is an ASCII letter, a digit or one of `punctuation`.
bool IsAlphanumericOr(std::string_view text, std::string_view punctuation);

/// Every piece between separators, empty ones too.
std::vector<std::string_view> Split(std::string_view text, std::string_view separator);
/// The non-empty runs between any of `separators`.
std::vector<std::string_view> Words(std::string_view text, std::string_view separators = " \t\r\n");
/// Whether `word` is one of `list`, whose items are parted by spaces.
bool IsAmong(std::string_view word, std::string_view list);
/// The text before and after the first separator; all of it and nothing if there is none.
std::pair<std::string_view, std::string_view> Cut(std::string_view text,
                                                  std::string_view separator);
/// Removes `prefix` from `text` if it is there.
bool Consume(std::string_view& text, std::string_view prefix);
/// Removes the text before any of `delimiters`, and returns it; all of it if there is none.
std::string_view TakeUntil(std::string_view& text, std::string_view delimiters);
std::string_view Trim(std::string_view text);
/// For a format whose own tools read nothing but UTF-8. Others are for DecodeText().
std::string_view WithoutBom(std::string_view text);
/// The non-empty lines of a UTF-8 file, whatever ends them, and without a byte-order mark.
std::vector<std::string_view> NonEmptyLines(std::string_view text);
std::string ToLower(std::string_view text);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);
/// Escapes all but letters, digits and `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept = "-._~");
/// Turns each "%2F" into its byte. A "%" with no two hex digits after it stays.
std::string PercentDecoded(std::string_view text);
/// The standard alphabet, padded.
std::string ToBase64(std::string_view bytes);
/// Takes the standard or the URL-safe alphabet, with or without padding, and no spaces.
std::optional<std::string> FromBase64(std::string_view text);

template <typename Range>
std::string Join(const Range& pieces, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const auto& piece : pieces) {
    if (!std::exchange(first, false)) joined += separator;
    joined += piece;
  }
  return joined;
}

/// Accepts digits alone: no sign, space or trailing text.
std::optional<std::uint64_t> ParseUnsigned(std::string_view text, int base = 10);

/// `text`, or if it has more than `most_bytes`, its start and "..." in no more than that.
std::string Abridged(std::string_view text, std::size_t most_bytes);

/// "1 package", "2 packages".
std::string Count(std::size_t number, std::string_view noun);
/// "1.5 MB".
std::string HumanSize(std::uint64_t size_bytes);

}  // namespace tidegate
