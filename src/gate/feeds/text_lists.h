#pragma once

#include <string_view>

#include "gate/feeds/name_list.h"

namespace tidegate {

/// Reads a CSV or TSV table under a header, or else one name a line. People type these, so names
/// are put in lower case.
Result<NameList> ParseTextList(std::string_view text);

}  // namespace tidegate
