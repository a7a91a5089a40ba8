#pragma once

#include <string_view>

#include "core/error.h"

namespace tidegate {

/// Says on which line `text` stops being JSON, which the fast parser does not track.
/// `complaint` is that parser's own word, for text that is only past its limits.
Error ExplainJsonSyntax(std::string_view text, std::string_view complaint);

}  // namespace tidegate
