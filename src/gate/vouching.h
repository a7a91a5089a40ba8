#pragma once

#include <vector>

#include "gate/gate.h"

namespace tidegate {

struct Dependant {
  Candidate candidate;
  /// As its registry says.
  std::vector<PackageId> dependencies;
  /// Whether an allowed release that is not among these packages needs it, as for a build tool.
  bool is_vouched_for_outside = false;
};

/// Judges packages that come in together, and puts every finding in `report`. A release that
/// nothing holds back vouches for its dependencies, which may then vouch for theirs. Packages that
/// only depend on one another vouch for nothing. Sets each candidate's `is_vouched_for`.
void JudgeTogether(const Gate& gate, std::vector<Dependant>& packages, Report& report);

}  // namespace tidegate
