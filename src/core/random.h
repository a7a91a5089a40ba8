#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <string>

namespace tidegate {

/// Bytes fit for a key, at most 256 of them. A kernel that has none to give ends the program.
inline std::string RandomBytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0) std::abort();
  return bytes;
}

}  // namespace tidegate
