#include "resolver/debian/package_index.h"

#include <algorithm>

#include "core/debian/version.h"

namespace tidegate::debian {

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

}  // namespace tidegate::debian
