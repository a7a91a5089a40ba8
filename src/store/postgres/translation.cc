#include "store/postgres/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::postgres {
namespace {

constexpr char kEscape = 1;

}  // namespace

std::string WithNumberedParameters(std::string_view sql) {
  std::string numbered;
  std::uint64_t highest = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < sql.size(); ++i) {
    if (sql[i] == '\'') is_quoted = !is_quoted;
    if (sql[i] != '?' || is_quoted) {
      numbered += sql[i];
      continue;
    }
    const std::string_view rest = sql.substr(i + 1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::uint64_t number = ParseUnsigned(digits).value_or(highest + 1);
    highest = std::max(highest, number);
    numbered += fmt::format("${}", number);
    i += digits.size();
  }
  return numbered;
}

std::string ToStoredText(std::string_view bytes) {
  const bool is_utf8 = IsAscii(bytes) || WithValidUtf8(std::string(bytes)) == bytes;
  std::string stored;
  stored.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\0' || c == kEscape || (byte >= 0x80 && !is_utf8)) {
      stored += fmt::format("{}{:02x}", kEscape, byte);
    } else {
      stored += c;
    }
  }
  return stored;
}

std::string FromStoredText(std::string_view stored) {
  std::string bytes;
  for (std::size_t at = stored.find(kEscape); at != std::string_view::npos;
       at = stored.find(kEscape)) {
    bytes += stored.substr(0, at);
    bytes += static_cast<char>(ParseUnsigned(stored.substr(at + 1, 2), 16).value_or('?'));
    stored.remove_prefix(std::min(at + 3, stored.size()));
  }
  bytes += stored;
  return bytes;
}

}  // namespace tidegate::postgres
