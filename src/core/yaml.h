#pragma once

#include <string_view>

#include "core/json_reader.h"

namespace tidegate {

/// Reads the last document of a YAML file into the same view as JSON. Numbers stay strings, so that
/// the version 1.10 keeps its spelling. A syntax error names its line. Refuses deep nesting, and
/// aliases that stand for more than a megabyte.
Result<JsonDocument> ParseYaml(std::string_view text);

}  // namespace tidegate
