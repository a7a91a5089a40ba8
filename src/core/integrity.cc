#include "core/integrity.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace tidegate {

std::optional<Integrity> Integrity::Parse(std::string_view text) {
  std::optional<Integrity> strongest;
  for (const std::string_view word : Words(text)) {
    const auto [name, value] = Cut(word, "-");
    const auto algorithm = HashAlgorithmNamed(name);
    if (!algorithm) continue;
    const auto hash = Hash::FromBase64(*algorithm, Cut(value, "?").first);
    // Skipping a damaged hash would let a weaker one beside it decide.
    if (!hash) return std::nullopt;
    if (!strongest || strongest->algorithm() < *algorithm) {
      strongest = Integrity(*hash);
    } else if (strongest->algorithm() == *algorithm && !strongest->Accepts(*hash)) {
      strongest->hashes_.push_back(*hash);
    }
  }
  return strongest;
}

bool Integrity::Accepts(const Hash& hash) const {
  return std::ranges::find(hashes_, hash) != hashes_.end();
}

bool Integrity::Contradicts(const Integrity& other) const {
  return algorithm() == other.algorithm() &&
         std::ranges::none_of(hashes_, [&](const Hash& hash) { return other.Accepts(hash); });
}

std::string Integrity::ToString() const {
  std::vector<std::string> words;
  words.reserve(hashes_.size());
  for (const Hash& hash : hashes_) {
    words.push_back(fmt::format("{}-{}", NameOf(hash.algorithm()), hash.Base64()));
  }
  return Join(words, " ");
}

}  // namespace tidegate
