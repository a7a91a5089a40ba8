#pragma once

#include <string>

#include "core/result.h"

namespace tidegate::api {

/// Up to 64 hex digits that nobody can guess.
Result<std::string> RandomHex(std::size_t digits);

}  // namespace tidegate::api
