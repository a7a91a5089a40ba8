#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace tidegate {

/// "a, b, c and 2 more", for a finding's message. A package chose the items, so each is cut short.
template <typename Texts>
std::string FirstFew(const Texts& items, std::string_view separator = ", ",
                     std::size_t most_shown = 3) {
  std::string text;
  for (std::size_t shown = 0; const std::string& item : items) {
    if (shown == most_shown) return fmt::format("{} and {} more", text, items.size() - shown);
    text += fmt::format("{}{:.400}", shown++ == 0 ? "" : separator, item);
  }
  return text;
}

}  // namespace tidegate
