#pragma once

#include <optional>

#include "api/mcp/backend.h"
#include "api/mcp/summary.h"

namespace tidegate::mcp {

/// For `tools/list`.
Json DescribeTools();
/// Nothing if there is no such tool. Wrong arguments give a summary, which a model can learn from.
std::optional<Summary> CallTool(const Backend& backend, std::string_view name, JsonView arguments);

}  // namespace tidegate::mcp
