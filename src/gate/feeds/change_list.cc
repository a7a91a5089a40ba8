#include "gate/feeds/change_list.h"

#include <algorithm>

#include "core/text.h"
#include "core/text_file.h"
#include "gate/feeds/text_lists.h"

namespace tidegate {

Result<FeedChanges> FindChanges(std::string_view list, RecordDates stored) {
  if (!list.ends_with('\n')) return Error(Code::kBadInput, "it is empty or cut off");
  FeedChanges changes;
  Timestamp newest = 0;
  const std::string text = TRY(DecodeText(list));
  DelimitedText rows(text);
  for (std::string_view row = rows.NextLine(); !row.empty(); row = rows.NextLine()) {
    const auto [date, id] = Cut(Trim(row), ",");
    const std::optional<Timestamp> modified_at = ParseTimestamp(date);
    // The id becomes part of a URL.
    if (!modified_at || id.empty() || !IsAlphanumericOr(id, "-_.:")) {
      return Error(Code::kBadInput, "line {} is not a date and an id", rows.line_number());
    }
    newest = std::max(newest, *modified_at);
    const auto known = stored.extract(std::string(id));
    if (!known || known.mapped() < *modified_at) changes.modified.emplace_back(id);
  }
  if (newest == 0) return Error(Code::kBadInput, "it lists no record");
  for (const auto& [id, modified_at] : stored) {
    // The zip that it came from may be newer than this list.
    if (modified_at <= newest) changes.removed.push_back(id);
  }
  return changes;
}

}  // namespace tidegate
