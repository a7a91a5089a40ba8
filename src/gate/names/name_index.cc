#include "gate/names/name_index.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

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

/// What each byte is in a skeleton; 0 for a separator.
constexpr auto kSkeletonBytes = [] {
  std::array<char, 256> bytes{};
  for (int c = 0; c < 256; ++c) bytes[c] = static_cast<char>(c >= 'A' && c <= 'Z' ? c + 32 : c);
  for (const char c : kNameSeparators) bytes[c] = 0;
  return bytes;
}();

/// `out` has room for all of `name`. Returns the size written.
std::size_t WriteSkeleton(std::string_view name, char* out) {
  std::size_t size = 0;
  for (const unsigned char c : name) {
    out[size] = kSkeletonBytes[c];
    size += kSkeletonBytes[c] != 0 ? 1 : 0;
  }
  return size;
}

std::uint32_t LettersOf(std::string_view skeleton) {
  std::uint32_t letters = 0;
  for (const char c : skeleton) letters |= 1U << (c & 31);
  return letters;
}

bool HasAtMostTwoBits(std::uint32_t bits) {
  bits &= bits - 1;
  return (bits & (bits - 1)) == 0;
}

enum class End : std::uint8_t { kFirst, kLast };

/// Longer skeletons share the drawers of this size.
constexpr std::size_t kLongest = 63;
constexpr std::size_t kDrawers = (kLongest + 1) * 64;

std::size_t DrawerOf(std::string_view skeleton, End end, std::size_t size) {
  const int character = end == End::kFirst ? skeleton.front() & 31 : 32 + (skeleton.back() & 31);
  return character * (kLongest + 1) + std::min(size, kLongest);
}

/// "@babel/" of "@babel/core", and nothing of an unscoped name.
std::string_view ScopeOf(std::string_view name) {
  return name.starts_with('@') ? name.substr(0, name.find('/') + 1) : std::string_view();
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

std::string SkeletonOf(std::string_view name) {
  std::string skeleton(name);
  skeleton.resize(WriteSkeleton(name, skeleton.data()));
  return skeleton;
}

NameIndex::NameIndex(std::span<const RankedName> names)
    : names_(names),
      by_skeleton_(names.size()),
      by_unscoped_part_(names.size()),
      by_scope_(names.size()) {
  std::size_t total_size = 0;
  for (const RankedName& ranked : names) total_size += ranked.name.size();
  skeletons_.resize(total_size);
  entries_.reserve(names.size());
  std::vector<std::uint32_t> letters(names.size());

  std::uint32_t offset = 0;
  for (std::uint32_t number = 0; number < names.size(); ++number) {
    const std::string_view name = names[number].name;
    const std::string_view scope = ScopeOf(name);
    char* const out = skeletons_.data() + offset;
    const std::size_t scope_size = WriteSkeleton(scope, out);
    const std::string_view skeleton(
        out, scope_size + WriteSkeleton(name.substr(scope.size()), out + scope_size));
    entries_.push_back({offset, static_cast<std::uint16_t>(skeleton.size()),
                        static_cast<std::uint16_t>(scope_size)});
    offset += static_cast<std::uint32_t>(skeleton.size());
    letters[number] = LettersOf(skeleton);

    by_skeleton_.Add(KeyTable::Hash(skeleton), number);
    if (scope.empty()) continue;
    by_unscoped_part_.Add(KeyTable::Hash(skeleton.substr(scope_size)), number);
    if (!HasScope(scope)) by_scope_.Add(KeyTable::Hash(scope), number);
  }
  FileByEnds(letters);
}

void NameIndex::FileByEnds(std::span<const std::uint32_t> letters) {
  const auto for_each_place = [&](auto visit) {
    for (std::uint32_t number = 0; number < entries_.size(); ++number) {
      const std::string_view skeleton = At(number).skeleton;
      if (skeleton.empty()) continue;
      visit(DrawerOf(skeleton, End::kFirst, skeleton.size()), number);
      visit(DrawerOf(skeleton, End::kLast, skeleton.size()), number);
    }
  };
  // Each count becomes the end of its drawer, and then, as the drawer fills backwards, its start.
  drawer_starts_.resize(kDrawers + 1);
  for_each_place([&](std::size_t drawer, std::uint32_t) { ++drawer_starts_[drawer]; });
  std::partial_sum(drawer_starts_.begin(), drawer_starts_.end(), drawer_starts_.begin());
  filed_.resize(drawer_starts_.back());
  for_each_place([&](std::size_t drawer, std::uint32_t number) {
    filed_[--drawer_starts_[drawer]] = {letters[number], number};
  });
}

NameTarget NameIndex::At(std::uint32_t number) const {
  const Entry& entry = entries_[number];
  return {&names_[number], {skeletons_.data() + entry.offset, entry.size}, entry.scope_size};
}

std::vector<NameTarget> NameIndex::WithSkeleton(std::string_view skeleton) const {
  std::vector<NameTarget> found;
  by_skeleton_.ForEach(KeyTable::Hash(skeleton), [&](std::uint32_t number) {
    if (At(number).skeleton == skeleton) found.push_back(At(number));
  });
  return found;
}

std::vector<NameTarget> NameIndex::WithUnscopedPart(std::string_view skeleton) const {
  std::vector<NameTarget> found;
  by_unscoped_part_.ForEach(KeyTable::Hash(skeleton), [&](std::uint32_t number) {
    if (At(number).unscoped() == skeleton) found.push_back(At(number));
  });
  return found;
}

std::vector<NameTarget> NameIndex::Near(std::string_view skeleton, int edits) const {
  std::vector<NameTarget> found;
  if (skeleton.empty()) return found;
  const std::uint32_t letters = LettersOf(skeleton);
  const std::size_t shortest = skeleton.size() - std::min<std::size_t>(skeleton.size(), edits);
  for (const End end : {End::kFirst, End::kLast}) {
    // Drawers for one character lie in order of size, so the candidates are one run.
    const std::span run(
        filed_.begin() + drawer_starts_[DrawerOf(skeleton, end, shortest)],
        filed_.begin() + drawer_starts_[DrawerOf(skeleton, end, skeleton.size() + edits) + 1]);
    for (const Filed& filed : run) {
      if (!HasAtMostTwoBits(filed.letters & ~letters) ||
          !HasAtMostTwoBits(letters & ~filed.letters)) {
        continue;
      }
      const NameTarget target = At(filed.number);
      if (end == End::kFirst || target.skeleton[0] != skeleton[0]) found.push_back(target);
    }
  }
  return found;
}

bool NameIndex::HasScope(std::string_view scope) const {
  bool found = false;
  by_scope_.ForEach(KeyTable::Hash(scope), [&](std::uint32_t number) {
    found = found || ScopeOf(names_[number].name) == scope;
  });
  return found;
}

const Vocabulary& NameIndex::vocabulary() const {
  std::call_once(vocabulary_made_, [this] { vocabulary_.emplace(names_); });
  return *vocabulary_;
}

}  // namespace tidegate
