#pragma once

// Every verdict and decision, in a chain. An entry's hash is the SHA-256, in hex, of
//
//   the previous entry's hash (64 zeros for the first) LF number LF time in seconds LF event
//
// so changing, removing or reordering an entry breaks all that follow. Cutting entries off the end,
// or rewriting the whole chain, shows only against a hash that was kept somewhere else.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

struct LogEntry {
  /// From 1, with no gaps.
  std::int64_t number = 0;
  Timestamp at = 0;
  /// JSON.
  std::string event;
  std::string hash;
};

class AuditLog {
 public:
  explicit AuditLog(Database& ledger) : ledger_(ledger) {}

  Status Append(Timestamp at, std::string_view event) const;
  /// The last `count` entries, oldest first.
  Result<std::vector<LogEntry>> Tail(std::int64_t count) const;
  /// Returns the last entry. Fails with Code::kIntegrity if the chain is broken, or if `known_hash`
  /// is not empty and is not in it.
  Result<LogEntry> Verify(std::string_view known_hash) const;

 private:
  Result<std::vector<LogEntry>> Select(std::string_view sql, std::int64_t parameter) const;
  Database& ledger_;
};

/// Appends entries that have a time and an event, and gives each its number and hash. They have
/// those even if the commit then fails, so that IsInLog() can tell whether it took effect.
Status AppendToLog(Database& ledger, std::vector<LogEntry>& entries);

Result<bool> IsInLog(Database& ledger, const LogEntry& entry);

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
