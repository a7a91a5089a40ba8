#pragma once

#include <string>
#include <string_view>

namespace tidegate {

/// The ASCII text that a reader takes `text` for, in lower case. Invisible characters vanish, and
/// one that resembles nothing in ASCII becomes "?". `text` need not be valid UTF-8.
std::string AsItReads(std::string_view text);

}  // namespace tidegate
