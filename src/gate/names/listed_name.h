#pragma once

#include <cstdint>
#include <string>

namespace tidegate {

/// What a list of bad names says about one of them.
struct ListedName {
  enum class Kind : std::uint8_t { kTypo, kHallucinated };

  Kind kind;
  std::string reason;
  /// The right name, in the same ecosystem. May be empty.
  std::string suggestion;
};

}  // namespace tidegate
