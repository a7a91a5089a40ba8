#include "resolver/debian/package_index.h"

#include <algorithm>

#include "core/debian/version.h"
#include "core/text.h"

namespace tidegate::debian {
namespace {

Relation ParseRelation(std::string_view term) {
  const auto [name, bracketed] = Cut(term, "(");
  const std::string_view constraint = Trim(Cut(bracketed, ")").first);
  const std::size_t version_at = std::min(constraint.find_first_not_of("<=>"), constraint.size());
  return {.name = Cut(Trim(name), ":").first,
          .comparison = constraint.substr(0, version_at),
          .version = Trim(constraint.substr(version_at))};
}

}  // namespace

bool Relation::Accepts(std::string_view candidate) const {
  if (comparison.empty()) return true;
  if (candidate.empty()) return false;
  const std::strong_ordering order = CompareVersions(candidate, version);
  if (order == 0) return comparison != "<<" && comparison != ">>";
  return comparison.starts_with(order < 0 ? '<' : '>');
}

std::vector<Alternatives> ParseRelations(std::string_view field) {
  std::vector<Alternatives> relations;
  for (const std::string_view group : Words(field, ",")) {
    Alternatives alternatives;
    for (const std::string_view term : Words(Trim(group), "|")) {
      alternatives.push_back(ParseRelation(term));
    }
    if (!alternatives.empty()) relations.push_back(std::move(alternatives));
  }
  return relations;
}

PackageIndex::PackageIndex(const std::vector<PackageRecord>& records) {
  offers_.reserve(2 * records.size());
  for (const PackageRecord& record : records) {
    offers_.emplace(record.name(), Offer{&record, record.release.version});
    for (const Alternatives& provided : ParseRelations(record.provides)) {
      offers_.emplace(provided.front().name, Offer{&record, provided.front().version});
    }
  }
}

std::vector<const PackageRecord*> PackageIndex::Matching(const Relation& wanted) const {
  std::vector<const PackageRecord*> matches;
  for (auto [offer, end] = offers_.equal_range(wanted.name); offer != end; ++offer) {
    if (wanted.Accepts(offer->second.version)) matches.push_back(offer->second.record);
  }
  std::ranges::sort(matches, [&](const PackageRecord* a, const PackageRecord* b) {
    if (a->name() != b->name()) {
      return a->name() == wanted.name || (b->name() != wanted.name && a->name() < b->name());
    }
    const std::strong_ordering order = CompareVersions(a->release.version, b->release.version);
    return order != 0 ? order > 0 : a->listing.suite < b->listing.suite;
  });
  return matches;
}

const PackageRecord* PackageIndex::Meeting(const Alternatives& alternatives) const {
  for (const Relation& wanted : alternatives) {
    if (const std::vector<const PackageRecord*> matches = Matching(wanted); !matches.empty())
      return matches.front();
  }
  return nullptr;
}

std::vector<std::string_view> PackageIndex::Names() const {
  std::vector<std::string_view> names;
  for (const auto& [name, offer] : offers_) {
    if (name == offer.record->name()) names.push_back(name);
  }
  return names;
}

}  // namespace tidegate::debian
