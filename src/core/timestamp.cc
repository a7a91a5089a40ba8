#include "core/timestamp.h"

#include <algorithm>
#include <array>
#include <chrono>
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

/// "2020-01-02T03:04:05.678Z", of which a registry's listings hold a hundred thousand for one
/// project. Nothing for any other form.
std::optional<Timestamp> ParseUsualForm(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00.000";
  const auto fits = [](char c, char shape) { return shape == '0' ? IsDigit(c) : c == shape; };
  if (!std::ranges::equal(text.substr(0, kShape.size()), kShape, fits)) return std::nullopt;
  std::string_view zone = text.substr(kShape.size());
  zone.remove_prefix(std::min(zone.find_first_not_of("0123456789"), zone.size()));
  const auto two = [&](std::size_t at) { return ((text[at] - '0') * 10) + (text[at + 1] - '0'); };
  const auto date = std::chrono::year((two(0) * 100) + two(2)) / two(5) / two(8);
  if ((zone != "Z" && zone != "+00:00") || !date.ok() || two(11) > 23 || two(14) > 59 ||
      two(17) > 59) {
    return std::nullopt;
  }
  const Timestamp days = std::chrono::sys_days(date).time_since_epoch().count();
  return (((((days * 24) + two(11)) * 60) + two(14)) * 60) + two(17);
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
  if (const std::optional<Timestamp> time = ParseUsualForm(text)) return time;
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
