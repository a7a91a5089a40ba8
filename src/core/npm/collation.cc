#include "core/npm/collation.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace tidegate::npm {
namespace {

/// Punctuation, then digits, then letters without regard to case.
constexpr std::array<int, 256> kRanks = [] {
  constexpr std::string_view kPunctuation = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
  std::array<int, 256> ranks{};
  for (int byte = 0; byte < 256; ++byte) {
    ranks[byte] = 256 + (IsLetter(static_cast<char>(byte)) ? byte | 0x20 : byte);
  }
  for (int rank = 0; const char c : kPunctuation) ranks[c] = rank++;
  return ranks;
}();

}  // namespace

bool EnglishOrder::operator()(std::string_view a, std::string_view b) const {
  const auto [a_rest, b_rest] = std::ranges::mismatch(a, b);
  const auto order = std::lexicographical_compare_three_way(
      a_rest, a.end(), b_rest, b.end(),
      [](unsigned char x, unsigned char y) { return kRanks[x] <=> kRanks[y]; });
  // On a tie, lower case comes first.
  return order != 0 ? order < 0 : a > b;
}

}  // namespace tidegate::npm
