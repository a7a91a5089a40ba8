// The gate's rules about how a release was published, which need its registry's metadata alone.
#pragma once

#include <vector>

#include "gate/gate.h"

namespace tidegate {

/// How long a popular release must have been out for a change of hands to be old news.
inline constexpr std::int64_t kSettledSeconds = 90 * kSecondsPerDay;

/// Raises bad-signature, unsigned, new-script, new-publisher and lost-provenance. For
/// Gate::JudgeVersion(), whose policy and names it takes.
std::vector<Finding> JudgePublication(const Gate& gate, const Policy& policy,
                                      const KnownNames& names, const Candidate& candidate);

/// Makes a finding that would wait for a reviewer a warning. A policy's "deny" stands.
Finding AsWarning(Finding finding);

}  // namespace tidegate
