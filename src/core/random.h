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

/// Up to 256 hex digits that nobody can guess.
inline std::string RandomHex(std::size_t digits) {
  std::string text = RandomBytes(digits);
  for (char& digit : text) digit = "0123456789abcdef"[digit & 15];
  return text;
}

}  // namespace tidegate
