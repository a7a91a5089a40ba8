#include "workflow/mirror/vouchers.h"

#include <algorithm>
#include <set>

#include "workflow/mirror/upstreams.h"

namespace tidegate::mirror {
namespace {

bool IsUnfamiliar(const Finding& finding) {
  return finding.rule == Rule::kUnfamiliar;
}

}  // namespace

bool MayVouch(const std::vector<Finding>& findings) {
  return std::ranges::none_of(findings, [](const Finding& finding) {
    return Blocks(finding.verdict) || finding.review.has_value();
  });
}

bool LacksOnlyVoucher(std::vector<Finding> findings) {
  return !MayVouch(findings) && std::erase_if(findings, IsUnfamiliar) > 0 && MayVouch(findings);
}

Status RememberVouches(Context& context, Dependants dependants) {
  std::erase_if(dependants, [&](const auto& entry) {
    return std::ranges::none_of(context.gate.Judge({{entry.first}}), IsUnfamiliar);
  });
  return Vouches(context.store.ledger()).Add(dependants, context.gate.now());
}

void RememberVouches(Context& context, const std::vector<Dependant>& packages, Report& report) {
  // Every dependant is kept, not one a name: that one might be part of a cycle, or be denied later.
  std::map<PackageId, std::vector<const Release*>> by_name;
  for (const auto& [candidate, dependencies, is_vouched_for_outside] : packages) {
    if (!MayVouch(report.Add(candidate.release).findings)) continue;
    for (const PackageId& dependency : dependencies)
      by_name[dependency].push_back(&candidate.release);
  }
  for (const auto& [package, releases] : by_name) {
    if (std::ranges::none_of(context.gate.Judge({{package}}), IsUnfamiliar)) continue;
    for (const Release* release : releases) {
      const Status added =
          Vouches(context.store.ledger()).Add({{package, *release}}, context.gate.now());
      if (!added) return report.Fail(added.error());
    }
  }
}

Result<bool> IsVouchedFor(Context& context, const PackageId& package) {
  // Searches up through dependants for one that needs no voucher, so a cycle alone finds none.
  std::set<PackageId> seen = {package};
  std::vector<PackageId> pending = {package};
  while (!pending.empty()) {
    const std::vector<Release> vouchers = TRY(Vouches(context.store.ledger()).For(pending.back()));
    pending.pop_back();
    for (const Release& voucher : vouchers) {
      if (WorstOf(context.gate.JudgeListed(voucher)) >= Verdict::kError) continue;
      const Result<Candidate> candidate = RecallCandidate(context, voucher);
      if (!candidate) continue;
      const std::vector<Finding> findings = context.gate.Judge(*candidate);
      if (MayVouch(findings)) return true;
      if (LacksOnlyVoucher(findings) && seen.insert(voucher.package).second) {
        pending.push_back(voucher.package);
      }
    }
  }
  return false;
}

}  // namespace tidegate::mirror
