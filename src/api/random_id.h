#pragma once

#include <string>

#include "core/digest.h"
#include "core/random.h"

namespace tidegate::api {

/// Up to 64 hex digits that nobody can guess.
inline std::string RandomHex(std::size_t digits) {
  return Digest::Of(RandomBytes(32)).Hex().substr(0, digits);
}

}  // namespace tidegate::api
