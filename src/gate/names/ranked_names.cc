#include "gate/names/ranked_names.h"

#include <algorithm>

namespace tidegate {
namespace {

constexpr std::uint32_t kAllowlistedRank = 100;

}  // namespace

RankedNames::RankedNames(std::string_view built_in, std::span<const std::string> feed,
                         std::span<const std::string> allowlisted) {
  const std::size_t limit =
      std::ranges::count(built_in, '\n') + 1 + feed.size() + allowlisted.size();
  names_.reserve(limit);
  by_name_ = KeyTable(limit);

  std::uint32_t rank = 0;
  ForEachRow(built_in, [&](std::string_view name) { Add(name, rank++); });
  rank = 0;
  for (const std::string& name : feed) Add(name, rank++);
  for (const std::string& name : allowlisted) Add(name, kAllowlistedRank);
}

void RankedNames::Add(std::string_view name, std::uint32_t rank) {
  const std::uint32_t hash = KeyTable::Hash(name);
  bool is_new = true;
  by_name_.ForEach(hash, [&](std::uint32_t at) {
    if (names_[at].name != name) return;
    names_[at].rank = std::min(names_[at].rank, rank);
    is_new = false;
  });
  if (!is_new) return;
  by_name_.Add(hash, static_cast<std::uint32_t>(names_.size()));
  names_.push_back({name, rank});
}

const RankedName* RankedNames::Find(std::string_view name) const {
  const RankedName* found = nullptr;
  by_name_.ForEach(KeyTable::Hash(name), [&](std::uint32_t at) {
    if (names_[at].name == name) found = &names_[at];
  });
  return found;
}

}  // namespace tidegate
