#include "workflow/mirror/inquiry.h"

#include <algorithm>

#include "workflow/mirror/vouchers.h"

namespace tidegate::mirror {

bool Inquiry::MayLookUp(const Release& release) {
  const std::vector<Finding> findings =
      context.gate.Judge({.release = release, .is_vouched_for = true});
  return WorstOf(findings) < Verdict::kError || Add(release, findings);
}

bool Inquiry::Admits(const Candidate& candidate) {
  const std::vector<Finding> findings = context.gate.Judge(candidate);
  if (std::ranges::count(findings, Rule::kUnfamiliar, &Finding::rule) == 0) {
    return Add(candidate.release, findings);
  }
  const bool is_worth_waiting = Blocks(WorstOf(findings)) && LacksOnlyVoucher(findings);
  const auto since = Traffic::Clock::now();
  Result<bool> is_vouched_for = IsVouchedFor(context, candidate.release.package);
  while (is_vouched_for && !*is_vouched_for && is_worth_waiting && traffic_.Pause(since)) {
    is_vouched_for = IsVouchedFor(context, candidate.release.package);
  }
  if (!is_vouched_for)
    return Add(candidate.release, {context.gate.Explain(is_vouched_for.error())});
  Candidate settled = candidate;
  settled.is_vouched_for = *is_vouched_for;
  return Add(candidate.release, context.gate.Judge(settled));
}

bool Inquiry::Add(const Subject& subject, const std::vector<Finding>& findings) {
  report.Add(subject, findings);
  return !Blocks(report.verdict());
}

std::nullopt_t Inquiry::Fail(const Subject& subject, const Error& error) {
  is_absent = error.code() == Code::kNotFound;
  report.Add(subject, {context.gate.Explain(error)});
  return std::nullopt;
}

bool Inquiry::Vouch(const Release& release, const std::vector<PackageId>& dependencies) {
  RememberVouches(context, {{{release}, dependencies}}, report);
  return !Blocks(report.verdict());
}

const Finding& GravestOf(const std::vector<Finding>& findings) {
  return *std::ranges::max_element(findings, {}, &Finding::verdict);
}

Error Unverifiable() {
  return Error(Code::kIntegrity, "the registry gives no hash to verify it by")
      .Hint("use a registry that publishes hashes; a Python index must give SHA-256");
}

}  // namespace tidegate::mirror
