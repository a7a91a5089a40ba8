#include "core/timestamp.h"

#include <array>
#include <ctime>

#include "core/text.h"

namespace tidegate {
namespace {

/// Parses the start of `text` and leaves the rest in it.
bool Take(std::string& text, const char* format, std::tm& parts) {
  const char* rest = strptime(text.c_str(), format, &parts);
  if (rest == nullptr) return false;
  text.erase(0, rest - text.c_str());
  return true;
}

Timestamp ToTimestamp(std::tm parts) {
  const std::int64_t offset_seconds = parts.tm_gmtoff;
  return timegm(&parts) - offset_seconds;
}

}  // namespace

Timestamp Now() {
  return std::time(nullptr);
}

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  std::string rest(text);
  std::tm parts{};
  if (!Take(rest, "%Y-%m-%d", parts)) return std::nullopt;
  if (Take(rest, "T%H:%M:%S", parts)) {
    if (rest.starts_with('.')) rest.erase(0, rest.find_first_not_of(".0123456789"));
    Take(rest, "%z", parts);
  }
  if (!rest.empty()) return std::nullopt;
  return ToTimestamp(parts);
}

std::optional<Timestamp> ParseMailDate(std::string_view text) {
  std::string rest = ReplaceAll(text, "UTC", "Z");
  std::tm parts{};
  if (!Take(rest, "%a, %d %b %Y %H:%M:%S %z", parts)) return std::nullopt;
  return ToTimestamp(parts);
}

std::string FormatTimestamp(Timestamp time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 40> text{};
  return {text.data(), strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

}  // namespace tidegate
