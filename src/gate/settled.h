#pragma once

#include <cstdint>

#include "gate/candidate.h"
#include "gate/names/known_names.h"

namespace tidegate {

/// How long a much-used package's release must have been out for a change in how it is published to
/// be old news.
inline constexpr std::int64_t kSettledSeconds = 90 * kSecondsPerDay;

/// Whether a release of a name on the built-in lists is at least so old. A hijack of such a package
/// is found, and named by an advisory, within days.
inline bool HasStoodInTheOpen(const Candidate& candidate, Timestamp now, std::int64_t seconds) {
  const std::optional<RegistryFacts>& registry = candidate.registry;
  return registry && !registry->date_is_first_seen && registry->published != 0 &&
         now - registry->published >= seconds && IsWellKnown(candidate.release.package);
}

}  // namespace tidegate
