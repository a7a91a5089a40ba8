#pragma once

#include <string_view>

namespace tidegate::npm {

/// Orders ASCII text as JavaScript's localeCompare(..., "en") does, which is how npm sorts.
struct EnglishOrder {
  bool operator()(std::string_view a, std::string_view b) const;
};

}  // namespace tidegate::npm
