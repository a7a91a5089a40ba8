#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "gate/feeds/feed_file.h"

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

/// Whether the text is JSON lines in the form of trendmicro/slopsquatting.
bool IsSlopsquatting(std::string_view text);
Result<NameList> ParseSlopsquatting(std::string_view text);

/// The `source.top` most downloaded names, in order, of "top-packages" (rows of a project and its
/// download_count) or "download-counts" (an object of counts by name). Nothing if the document is
/// neither. Letter case is kept: "JSONStream" may be popular, and "jsonstream" another package.
std::optional<NameList> ParseDownloadCounts(const JsonView& root, const FeedSource& source);

}  // namespace tidegate
