#pragma once

// The evidence and recipes of evicted images pile up, and are seldom read, so they are compressed.

#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate {

/// Compresses JSON. Text that is packed already comes back as it is.
std::string PackText(std::string_view text);
/// Text that is not packed comes back as it is.
Result<std::string> UnpackText(std::string_view stored);

}  // namespace tidegate
