#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tidegate {

/// Seconds since 1970 in UTC.
using Timestamp = std::int64_t;

inline constexpr std::int64_t kSecondsPerHour = 3600;
inline constexpr std::int64_t kSecondsPerDay = 24 * kSecondsPerHour;

Timestamp Now();

/// Reads RFC 3339, with or without fractions and with "Z" or an offset. A bare date is midnight.
std::optional<Timestamp> ParseTimestamp(std::string_view text);
/// Reads "Sat, 21 Nov 2026 09:15:44 UTC", as Debian's indexes write it.
std::optional<Timestamp> ParseMailDate(std::string_view text);
/// "2026-11-21T09:15:44Z".
std::string FormatTimestamp(Timestamp time);

}  // namespace tidegate
