#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "gate/names/ranked_names.h"

namespace tidegate {

/// The words and the runs of three letters that familiar names are made of. A slip in typing
/// mostly leaves gibberish, whereas an honest name that happens to lie near another reads well.
class Vocabulary {
 public:
  explicit Vocabulary(std::span<const RankedName> names);

  /// How often familiar names have this word, up to 255. Now and then too high, as words that share
  /// a hash are counted together.
  int UsesOf(std::string_view word) const;
  /// Whether `word` has three letters in a row that next to no familiar name has.
  bool IsGibberish(std::string_view word) const;

 private:
  std::vector<std::uint8_t> word_counts_;
  std::vector<std::uint8_t> trigram_counts_;
};

}  // namespace tidegate
