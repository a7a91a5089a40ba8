#include "resolver/pypi/resolve/version_set.h"

#include <algorithm>
#include <bit>

namespace tidegate::pypi::resolving {
namespace {

/// `count` is from 1 to 64.
std::uint64_t LowBits(std::size_t count) {
  return ~std::uint64_t{0} >> (64 - count);
}

}  // namespace

VersionSet VersionSet::Only(std::size_t version_count, std::size_t position) {
  VersionSet set(version_count);
  set.Insert(position);
  return set;
}

VersionSet VersionSet::AnyVersion(std::size_t version_count) {
  VersionSet set(version_count);
  set.InsertRun(0, version_count);
  return set;
}

void VersionSet::InsertRun(std::size_t begin, std::size_t end) {
  while (begin < end) {
    const std::size_t count = std::min(end - begin, kWordBits - begin % kWordBits);
    words_[begin / kWordBits] |= LowBits(count) << (begin % kWordBits);
    begin += count;
  }
}

bool VersionSet::Has(std::size_t position) const {
  return ((words_[position / kWordBits] >> (position % kWordBits)) & 1) != 0;
}

std::optional<std::size_t> VersionSet::First(std::size_t position) const {
  while (position < version_count_) {
    const std::uint64_t rest = words_[position / kWordBits] >> (position % kWordBits);
    if ((rest & 1) != 0) return position;
    position += rest == 0 ? kWordBits - position % kWordBits
                          : static_cast<std::size_t>(std::countr_zero(rest));
  }
  return std::nullopt;
}

bool VersionSet::IsEmpty() const {
  return !Overlaps(*this);
}

bool VersionSet::IsSubsetOf(const VersionSet& other) const {
  return std::ranges::equal(words_, other.words_,
                            [](auto ours, auto theirs) { return (ours & ~theirs) == 0; });
}

bool VersionSet::Overlaps(const VersionSet& other) const {
  return !std::ranges::equal(words_, other.words_,
                             [](auto ours, auto theirs) { return (ours & theirs) == 0; });
}

VersionSet VersionSet::operator~() const {
  VersionSet others = *this;
  for (std::uint64_t& word : others.words_) word = ~word;
  others.words_.back() &= LowBits(version_count_ % kWordBits + 1);
  return others;
}

VersionSet& VersionSet::operator&=(const VersionSet& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  return *this;
}

VersionSet& VersionSet::operator|=(const VersionSet& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

}  // namespace tidegate::pypi::resolving
