#pragma once

#include <optional>
#include <string_view>

#include "core/json_reader.h"
#include "gate/feeds/name_list.h"

namespace tidegate {

/// Whether the text is JSON lines in the form of trendmicro/slopsquatting.
bool IsSlopsquatting(std::string_view text);
Result<NameList> ParseSlopsquatting(std::string_view text);

/// The `source.top` most downloaded names of top-pypi-packages or of download-counts, in order.
/// Nothing if the document is neither. Letter case is kept: on npm, "JSONStream" is popular and
/// "jsonstream" is another package.
std::optional<NameList> ParseDownloadCounts(const JsonView& root, const FeedSource& source);

}  // namespace tidegate
