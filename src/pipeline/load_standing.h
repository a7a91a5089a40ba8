#pragma once

// Outside builds, one process may load a release for another. They speak through the ledger alone.

#include <string>
#include <vector>

#include "pipeline/context.h"

namespace tidegate {

struct LoadStanding {
  /// Nobody has loaded it, or has failed to just now.
  bool is_due = false;
  /// Says why it could not be loaded; empty if it was, or is due.
  std::string failure;
  /// From all that the home now knows of it, which may be more than it was last judged by.
  std::vector<Finding> findings;
};

/// For a release that WhyLoad() chooses. `admission` is that of `context`, or a stricter one.
Result<LoadStanding> StandingOfLoad(const Context& context, const Admission& admission,
                                    const Candidate& candidate);

/// Kept for some minutes, so that each request does not try again what cannot work.
Status NoteLoadFailure(const Context& context, const Candidate& candidate, std::string failure);

/// The finding for a release that should have been loaded.
Finding NotLoaded(const Admission& admission, const Candidate& candidate, std::string failure);

}  // namespace tidegate
