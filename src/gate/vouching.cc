#include "gate/vouching.h"

#include <algorithm>
#include <numeric>

namespace tidegate {
namespace {

/// In observe mode a finding that needs review does not block, but it must still keep its package
/// from vouching, or the trial would show less than enforcement will.
bool HoldsBack(const Finding& finding) {
  return Blocks(finding.verdict) || finding.review.has_value();
}

}  // namespace

void JudgeTogether(const Gate& gate, std::vector<Dependant>& packages, Report& report) {
  std::multimap<PackageId, std::size_t> by_name;
  for (std::size_t i = 0; i < packages.size(); ++i) {
    packages[i].candidate.is_vouched_for = packages[i].is_vouched_for_outside;
    by_name.emplace(packages[i].candidate.release.package, i);
  }
  std::vector<std::vector<Finding>> findings(packages.size());
  std::vector<bool> is_allowed(packages.size());
  std::vector<std::size_t> pending(packages.size());
  std::iota(pending.begin(), pending.end(), 0);

  while (!pending.empty()) {
    const std::size_t i = pending.back();
    pending.pop_back();
    const Candidate& candidate = packages[i].candidate;
    if (is_allowed[i]) continue;
    findings[i] = gate.Judge(candidate);
    if (std::ranges::any_of(findings[i], HoldsBack) ||
        Blocks(report.VerdictOf(candidate.release))) {
      continue;
    }
    is_allowed[i] = true;
    for (const PackageId& dependency : packages[i].dependencies) {
      const auto [first, last] = by_name.equal_range(dependency);
      for (auto named = first; named != last; ++named) {
        if (std::exchange(packages[named->second].candidate.is_vouched_for, true)) continue;
        // Where `unfamiliar` only warns, an allowed package has a finding to lose too.
        if (!findings[named->second].empty()) is_allowed[named->second] = false;
        pending.push_back(named->second);
      }
    }
  }
  for (std::size_t i = 0; i < packages.size(); ++i) {
    report.Add(packages[i].candidate.release, findings[i]);
  }
}

}  // namespace tidegate
