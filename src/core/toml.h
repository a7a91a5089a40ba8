#pragma once

#include <string>
#include <string_view>

#include "core/json_reader.h"

namespace tidegate {

/// Reads TOML into the same view as JSON; dates become strings. A syntax error names its line.
Result<JsonDocument> ParseToml(std::string_view text);

/// `text` as a quoted TOML string.
std::string TomlString(std::string_view text);

}  // namespace tidegate
