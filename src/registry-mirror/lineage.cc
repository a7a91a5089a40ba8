#include "registry-mirror/lineage.h"

#include <algorithm>

namespace tidegate {

bool Lineage::Offer(std::size_t id, Timestamp published, bool is_compatible) {
  if (++offers_ > kMostOffers) return false;
  const bool are_dated = published != 0 && published_ != 0;
  if (are_dated && published > published_) return true;
  // A patch to a new major release is compared with that, however young it is.
  if (last_is_compatible_ && !is_compatible) return false;
  last_is_compatible_ = is_compatible;
  if (chosen_.size() == 2) chosen_.pop_back();
  chosen_.push_back(id);
  return are_dated && published_ - published < kBurstSeconds;
}

bool TrackRecord::Offer(std::optional<Timestamp> published) {
  constexpr std::int64_t kApartSeconds = 90 * kSecondsPerDay;
  if (!published) return false;
  // A registry may list them out of order.
  first_ = std::min(*published, first_.value_or(*published));
  if (*published - *first_ >= kApartSeconds) maintained_since_ = *published;
  return maintained_since_ == 0;
}

}  // namespace tidegate
