#pragma once

#include <string_view>

#include "core/result.h"

namespace tidegate {

/// Fails, naming the line, if `text` still holds the markers of an unfinished merge.
Status CheckNoConflictMarkers(std::string_view text);

}  // namespace tidegate
