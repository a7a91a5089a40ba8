#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/context.h"

namespace tidegate {

struct Trimmed {
  /// Whether it walked the home.
  bool has_measured = false;
  std::vector<Digest> evicted;
  std::uint64_t freed_bytes = 0;
  /// Says that the budget cannot be met, and what to do. It is given once, until the home has been
  /// within its budget again or the settings change.
  std::string warning;
};

/// Brings the home within its budget if it may have outgrown it, sparing what was used at
/// `busy_since` or later. As a rule this costs one small read.
///
/// It never waits: while anything holds the collector off, it does nothing, and the next call tries
/// again. Offline it does nothing either, since nothing could be fetched again.
Result<Trimmed> KeepToBudget(const Context& context, Timestamp busy_since);

}  // namespace tidegate
