#include "gate/names/vocabulary.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace tidegate {
namespace {

constexpr int kWordHashBits = 18;
constexpr std::uint32_t kTrigrams = 1U << 15;
/// A trigram that occurs this often is an ordinary one.
constexpr int kOrdinaryCount = 4;

/// Five bits for each byte: 0 between words, 1 to 26 for letters and 27 for any digit.
constexpr auto kCodes = [] {
  std::array<std::uint8_t, 256> codes{};
  for (std::uint8_t i = 0; i < 26; ++i) codes['a' + i] = codes['A' + i] = i + 1;
  for (int i = 0; i < 10; ++i) codes['0' + i] = 27;
  return codes;
}();

std::uint32_t NextTrigram(std::uint32_t trigram, std::uint32_t code) {
  return (trigram << 5 | code) % kTrigrams;
}

std::uint32_t NextHash(std::uint32_t hash, unsigned char c) {
  return (hash + c) * 0x9E3779B1U;
}

/// A word is counted in two slots, and other words rarely share both.
std::array<std::size_t, 2> SlotsOf(std::uint32_t hash) {
  return {hash >> (32 - kWordHashBits), NextHash(hash ^ hash >> 15, 0) >> (32 - kWordHashBits)};
}

void Increment(std::uint8_t& count) {
  count = static_cast<std::uint8_t>(count + (count < UINT8_MAX ? 1 : 0));
}

}  // namespace

Vocabulary::Vocabulary(std::span<const RankedName> names)
    : word_counts_(1U << kWordHashBits), trigram_counts_(kTrigrams) {
  // Through a vector, each byte that is written would make the compiler load its address again.
  const std::span words(word_counts_);
  const std::span trigrams(trigram_counts_);
  const auto count_word = [words](std::uint32_t hash) {
    for (const std::size_t slot : SlotsOf(hash)) Increment(words[slot]);
  };
  for (const RankedName& ranked : names) {
    std::uint32_t trigram = 0;
    std::uint32_t hash = 0;
    for (const unsigned char c : ranked.name) {
      trigram = NextTrigram(trigram, kCodes[c]);
      Increment(trigrams[trigram]);
      if (kCodes[c] != 0) {
        hash = NextHash(hash, c);
      } else {
        count_word(hash);
        hash = trigram = 0;
      }
    }
    Increment(trigrams[NextTrigram(trigram, 0)]);
    count_word(hash);
  }
}

int Vocabulary::UsesOf(std::string_view word) const {
  std::uint32_t hash = 0;
  for (const unsigned char c : word) hash = NextHash(hash, c);
  const auto [one, other] = SlotsOf(hash);
  return std::min(word_counts_[one], word_counts_[other]);
}

bool Vocabulary::IsGibberish(std::string_view word) const {
  std::uint32_t trigram = 0;
  for (const unsigned char c : word) {
    trigram = NextTrigram(trigram, kCodes[c]);
    if (trigram_counts_[trigram] < kOrdinaryCount) return true;
  }
  return trigram_counts_[NextTrigram(trigram, 0)] < kOrdinaryCount;
}

}  // namespace tidegate
