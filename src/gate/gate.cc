#include "gate/gate.h"

#include <algorithm>
#include <iterator>

#include "core/embedded.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate {

Gate::Known::Known(const Policy& policy, GateKnowledge knowledge)
    : feeds(std::move(knowledge.feeds)),
      now(knowledge.now),
      decisions(std::move(knowledge.decisions), policy, now) {
  const Status usable = feeds ? feeds->CheckFresh(policy.feeds, now) : feeds.error();
  if (!usable) feed_trouble = usable.error();
  std::ignore = *malware.AddLines(EMBEDDED_FILE(malware_list));
}

Gate::Gate(const Policy& policy, GateKnowledge knowledge)
    : policy_(policy), known_(std::make_shared<Known>(policy, std::move(knowledge))) {}

void Gate::Tighten(const std::map<Rule, Verdict>& rules) {
  for (const auto& [rule, verdict] : rules) {
    if (!FixedVerdictOf(rule) && verdict > VerdictOf(rule)) tightened_[rule] = verdict;
  }
}

Verdict Gate::VerdictOf(Rule rule) const {
  const auto found = tightened_.find(rule);
  return found == tightened_.end() ? policy_.VerdictOf(rule) : found->second;
}

std::vector<Finding> Gate::Judge(const Candidate& candidate) const {
  if (candidate.source) return JudgePinnedSource(candidate);
  Findings findings;
  CheckListedNames(candidate.release.package, findings);
  CheckFamiliarity(candidate, findings);
  findings = Settled(candidate.release, candidate.integrity, std::move(findings));
  for (Finding& finding : JudgeVersion(candidate)) findings.push_back(std::move(finding));
  return findings;
}

std::vector<Finding> Gate::JudgeVersion(const Candidate& candidate) const {
  Findings findings;
  CheckLists(candidate.release, findings);
  CheckAdvisories(candidate.release, findings);
  if (candidate.registry) {
    CheckHash(candidate, findings);
    CheckAge(candidate, findings);
    if (!candidate.release.package.ecosystem().traits().is_system)
      CheckStanding(*candidate.registry, findings);
  }
  findings = Settled(candidate.release, candidate.integrity, std::move(findings));
  if (candidate.registry) {
    SettleByIndex(candidate, findings);
    CheckPublication(candidate, findings);
  }
  CheckRejections(candidate.release, findings);
  return findings;
}

std::vector<Finding> Gate::JudgeListed(const Release& release) const {
  Findings findings;
  CheckListedNames(release.package, findings);
  findings = Settled(release, "", std::move(findings));
  for (Finding& finding : JudgeVersion({release})) findings.push_back(std::move(finding));
  return findings;
}

std::vector<Finding> Gate::JudgeForeign(const Subject& subject, const ForeignOrigin& origin,
                                        std::string_view location) const {
  std::string next_step = "depend on a release from the approved registry instead";
  if (origin.CanBePinned()) {
    next_step +=
        ", or pin it by name in the project, to a whole commit or a hash, for a reviewer to "
        "approve";
  }
  Findings findings = {
      Raise(subject, "", Rule::kSource,
            fmt::format("it is {} ({:.300}), which is not an approved registry's release",
                        origin.words, WithoutSecrets(location)),
            next_step)};
  if (WorstOf(findings) != Verdict::kDeny) {
    findings.push_back(
        Draft(Rule::kCouldNotCheck, "tidegate fetches from approved registries alone", next_step));
  }
  return findings;
}

Finding Gate::Draft(Rule rule, std::string message, std::string next_step) const {
  return {.rule = rule,
          .verdict = VerdictOf(rule),
          .message = std::move(message),
          .next_step = std::move(next_step)};
}

Finding Gate::Raise(const Subject& subject, const std::string& integrity, Rule rule,
                    std::string message, std::string next_step, std::string detail) const {
  Finding finding = Draft(rule, std::move(message), std::move(next_step));
  finding.detail = std::move(detail);

  Settle(subject, integrity, finding);
  return finding;
}

Finding Gate::Explain(const Error& failure) const {
  Rule rule = Rule::kCouldNotCheck;
  if (failure.code() == Code::kIntegrity) rule = Rule::kIntegrity;
  if (failure.code() == Code::kUnsafeArchive) rule = Rule::kUnsafeArchive;
  if (failure.code() == Code::kNotFound && VerdictOf(Rule::kNotFound) == Verdict::kDeny) {
    return Draft(Rule::kNotFound, failure.message(),
                 "check the name and version against the project's own documentation; do not try "
                 "other spellings");
  }
  return Draft(rule, failure.message(), failure.hint());
}

bool Gate::IsExempt(const PackageId& package) const {
  return policy_.allowlist.Covers({package}) || policy_.first_party.Covers({package});
}

bool Gate::IsUnfamiliar(const PackageId& package) const {
  return VerdictOf(Rule::kUnfamiliar) != Verdict::kAllow && !Names().IsEstablished(package) &&
         !IsApprovedName(package);
}

bool Gate::IsApprovedName(const PackageId& package) const {
  const Decision* decision =
      decisions().On({std::string(NameOf(package.ecosystem())), package.name(),
                      std::string(NameOf(Rule::kUnfamiliar))});
  return IsExempt(package) || (decision != nullptr && decision->approved);
}

void Gate::Settle(const Subject& subject, const std::string& integrity, Finding& finding) const {
  // An approval answers a request for review. It does not overrule a denial.
  if (finding.verdict != Verdict::kReview) return;
  ReviewKey key{std::string(NameOf(subject.ecosystem)), subject.name,
                std::string(NameOf(finding.rule))};
  if (!IsAboutName(finding.rule)) {
    key.version = subject.version;
    key.integrity = Abridged(integrity, limits::kQuotedNameBytes);
    key.detail = finding.detail;
  }
  const auto answers = [&](const Decision* decision) {
    // With names alone no hash is known; the build that follows will be held to it.
    ReviewKey decided = decision->key;
    if (key.integrity.empty()) decided.integrity.clear();
    return decided == key;
  };
  // A rejection answers it too, with a finding of its own.
  if (std::ranges::any_of(decisions().About(subject.ecosystem, key.name), answers)) {
    finding.verdict = Verdict::kAllow;
    return;
  }
  finding.review = std::move(key);
  if (policy_.observe_only) finding.verdict = Verdict::kWarn;
}

std::vector<Finding> Gate::Settled(const Subject& subject, const std::string& integrity,
                                   Findings findings) const {
  for (Finding& finding : findings) Settle(subject, integrity, finding);
  std::erase_if(findings, [](const Finding& each) { return each.verdict == Verdict::kAllow; });
  return findings;
}

}  // namespace tidegate
