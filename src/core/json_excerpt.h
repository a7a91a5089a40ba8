#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/json_reader.h"

namespace tidegate {

/// Reads only the named members of a published JSON object. JavaScript accepts what a strict parser
/// does not (a stray Latin-1 byte, half of a surrogate pair, a huge number), and real packages have
/// such things in fields that do not concern us.
Result<JsonDocument> ParseJsonExcerpt(std::string text, std::span<const std::string_view> keys);

}  // namespace tidegate
