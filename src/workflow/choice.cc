#include "workflow/choice.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {

bool PolicyChoice::Offer(Candidate candidate) {
  std::vector<Finding> findings = gate_.JudgeVersion(candidate);
  std::erase_if(findings, [](const Finding& finding) { return !Blocks(finding.verdict); });
  if (findings.empty()) allowed_ = candidate;
  // What could not be checked for one release could not be for an older one either.
  const bool is_hopeless = std::ranges::count(findings, Verdict::kError, &Finding::verdict) > 0;
  if (!wanted_) {
    wanted_ = std::move(candidate);
    objections_ = std::move(findings);
  }
  return allowed_ || is_hopeless;
}

std::vector<Finding> PolicyChoice::Explain() const {
  if (!allowed_ || objections_.empty()) return {};
  std::vector<std::string> reasons;
  reasons.reserve(objections_.size());
  for (const Finding& objection : objections_) {
    reasons.push_back(fmt::format("{}: {}", NameOf(objection.rule), objection.message));
  }
  const bool only_too_new = objections_.size() == 1 && objections_.front().lapses_at != 0;
  const std::string& wanted = wanted_->release.version;
  Finding finding = gate_.Raise(
      allowed_->release, allowed_->integrity, Rule::kHeldBack,
      fmt::format("wanted {} but chose {}, the newest that the gate allows ({})", wanted,
                  allowed_->release.version, Join(reasons, "; ")),
      only_too_new ? fmt::format("{} becomes eligible at {}", wanted,
                                 FormatTimestamp(objections_.front().lapses_at))
                   : fmt::format("vet {} by its exact version to see what it needs", wanted));
  finding.wanted_version = wanted;
  if (only_too_new) finding.lapses_at = objections_.front().lapses_at;
  return {finding};
}

}  // namespace tidegate
