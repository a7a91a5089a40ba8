#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/audit_log.h"

namespace tidegate {

/// How many entries one search of the log looks through, so that it never holds the ledger long.
inline constexpr std::int64_t kLogEntriesSearched = 20'000;

struct LogQuery {
  /// Only entries with a lower number.
  std::int64_t before = INT64_MAX;
  std::int64_t limit = 50;
  /// Only events of this kind, such as "decision". Empty for all.
  std::string kind;
};

struct LogPage {
  /// Latest first. There may be few or none, and yet more on the next page.
  std::vector<LogEntry> entries;
  /// `before` for the next page, unless this one reaches the start.
  std::optional<std::int64_t> next_before;
};

Result<LogPage> ReadLogPage(Database& ledger, const LogQuery& query);

}  // namespace tidegate
