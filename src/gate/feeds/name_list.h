#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/feeds/feed_draft.h"

namespace tidegate {

/// Names as a source wrote them, before any check.
struct NameList {
  struct Entry {
    /// Empty if the source does not say.
    std::string ecosystem;
    std::string name;
    std::string target;
    /// Zero if the source has no lines.
    std::size_t line_number = 0;
  };

  /// Nothing if the content does not say what the names are.
  std::optional<FeedFormat> format;
  std::vector<Entry> entries;
};

/// Checks the names and adds the valid ones as `format`. Fails if most of them are invalid, for
/// then the text was no list.
Status AddNameList(const NameList& list, FeedFormat format, const FeedSource& source,
                   FeedDraft& draft);

}  // namespace tidegate
