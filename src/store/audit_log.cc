#include "store/audit_log.h"

#include <algorithm>
#include <iterator>

#include "core/digest.h"
#include "core/text.h"
#include "store/database.h"

namespace tidegate {
namespace {

LogEntry Origin() {
  return {.hash = std::string(64, '0')};
}

std::string HashAfter(const LogEntry& previous, Timestamp at, std::string_view event) {
  return Digest::Of(fmt::format("{}\n{}\n{}\n{}", previous.hash, previous.number + 1, at, event))
      .Hex();
}

Error Broken(std::string_view reason) {
  return Error(Code::kIntegrity, "the log has been altered: {}", reason)
      .Hint("find out who wrote to the ledger, and compare it with a backup");
}

}  // namespace

Result<std::vector<LogEntry>> AuditLog::Select(std::string_view sql, std::int64_t parameter) const {
  std::vector<LogEntry> entries;
  for (const Row& row : TRY(ledger_.Query(sql, {parameter}))) {
    entries.push_back({row.Integer(0), row.Integer(1), row.Text(2), row.Text(3)});
  }
  return entries;
}

Status AppendToLog(Database& ledger, std::vector<LogEntry>& entries) {
  return ledger.Transaction(Durability::kCache, [&]() -> Status {
    LogEntry last = Origin();
    for (const Row& row :
         TRY(ledger.Query("SELECT number, hash FROM log ORDER BY number DESC LIMIT 1")))
      last = {.number = row.Integer(0), .hash = row.Text(1)};
    const LogEntry* previous = &last;
    SqlParameters values;
    for (LogEntry& entry : entries) {
      entry.number = previous->number + 1;
      entry.hash = HashAfter(*previous, entry.at, entry.event);
      values.insert(values.end(), {entry.number, entry.at, entry.event, entry.hash});
      previous = &entry;
    }
    return ledger.InsertRows("log", {"number", "at", "event", "hash"}, values);
  });
}

Result<bool> IsInLog(Database& ledger, const LogEntry& entry) {
  return !TRY(ledger.Query("SELECT 1 FROM log WHERE number = ? AND hash = ?",
                           {entry.number, entry.hash}))
              .empty();
}

Status AuditLog::Append(Timestamp at, std::string_view event) const {
  std::vector<LogEntry> entries = {{.at = at, .event = std::string(event)}};
  return AppendToLog(ledger_, entries);
}

Result<std::vector<LogEntry>> AuditLog::Tail(std::int64_t count) const {
  std::vector<LogEntry> entries =
      TRY(Select("SELECT number, at, event, hash FROM log ORDER BY number DESC LIMIT ?", count));
  std::ranges::reverse(entries);
  return entries;
}

Result<LogEntry> AuditLog::Verify(std::string_view known_hash) const {
  // Listings would show these, though the chain starts after them.
  if (!TRY(Select("SELECT number, at, event, hash FROM log WHERE number < ? LIMIT 1", 1)).empty())
    return Broken("an entry stands before the first");
  LogEntry previous = Origin();
  bool met_known_hash = known_hash.empty();
  while (true) {
    // In pages, as the log only grows.
    const std::vector<LogEntry> page = TRY(
        Select("SELECT number, at, event, hash FROM log WHERE number > ? ORDER BY number LIMIT 100",
               previous.number));
    if (page.empty()) break;
    for (const LogEntry& entry : page) {
      if (entry.number != previous.number + 1 ||
          entry.hash != HashAfter(previous, entry.at, entry.event)) {
        return Broken(fmt::format("entry {} is missing or changed", previous.number + 1));
      }
      met_known_hash = met_known_hash || entry.hash == known_hash;
      previous = entry;
    }
  }
  if (!met_known_hash) return Broken(fmt::format("no entry has the hash {}", known_hash));
  return previous;
}

Result<LogPage> ReadLogPage(Database& ledger, const LogQuery& query) {
  if (!IsAlphanumericOr(query.kind, "-")) {
    return Error(Code::kBadInput, "'{:.100}' is not a kind of event", query.kind)
        .Hint("give one such as verdict, decision, revocation or token");
  }
  const std::vector<Row> latest =
      TRY(ledger.Query("SELECT number FROM log ORDER BY number DESC LIMIT 1"));
  const std::int64_t end = std::min(query.before, latest.empty() ? 1 : latest[0].Integer(0) + 1);
  std::int64_t start = std::max<std::int64_t>(end - kLogEntriesSearched, 1);
  // No text within an event can imitate this, since its quotes would be escaped.
  const std::string pattern =
      query.kind.empty() ? "%" : fmt::format(R"(%"event":"{}"%)", query.kind);
  LogPage page;
  for (const Row& row :
       TRY(ledger.Query("SELECT number, at, event, hash FROM log WHERE number >= ? AND number < ? "
                        "AND event LIKE ? ORDER BY number DESC LIMIT ?",
                        {start, end, pattern, query.limit}))) {
    page.entries.push_back({row.Integer(0), row.Integer(1), row.Text(2), row.Text(3)});
    if (std::ssize(page.entries) == query.limit) start = row.Integer(0);
  }
  if (start > 1) page.next_before = start;
  return page;
}

}  // namespace tidegate
