#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tidegate {

/// The standard alphabet, padded.
std::string ToBase64(std::string_view bytes);
/// Takes the standard or the URL-safe alphabet, with or without padding, and no spaces.
std::optional<std::string> FromBase64(std::string_view text);

}  // namespace tidegate
