#include "store/log_page.h"

#include <algorithm>
#include <iterator>

#include "core/text.h"
#include "store/database.h"

namespace tidegate {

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
