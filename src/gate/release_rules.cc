// The gate's rules about one release.

#include <algorithm>

#include "core/text.h"
#include "gate/decisions.h"
#include "gate/gate.h"

namespace tidegate {
namespace {

std::string NextStepFor(const Advisory& advisory, const std::string& fix) {
  if (!fix.empty() && advisory.ecosystem.traits().is_system)
    return fmt::format("{} fixes it; `tidegate build --update-runtime` pins the newest", fix);
  if (!fix.empty()) return fmt::format("move to {}, the nearest fixed version", fix);
  if (advisory.is_malware && advisory.AffectsEveryVersion()) return "remove this package";
  return "no fixed version is on record: move to a release that it does not name, or another "
         "package";
}

}  // namespace

void Gate::CheckLists(const Release& release, Findings& findings) const {
  for (const PatternList::Entry* entry : known_->malware.Find(release)) {
    findings.push_back(Draft(Rule::kMalware, "known malware: " + entry->reason,
                             entry->pattern.CoversEveryVersion()
                                 ? "remove this package"
                                 : "pin a release that the incident did not touch"));
  }
  for (const PatternList::Entry* entry : policy_.denylist.Find(release)) {
    findings.push_back(Draft(Rule::kDenylist,
                             fmt::format("the policy denies '{}'{}{}", entry->pattern.ToString(),
                                         entry->reason.empty() ? "" : ": ", entry->reason),
                             "choose another package or release"));
  }
}

/// A rejection stands after its rule stops firing: a release does not become good by growing old,
/// nor a name by gaining a dependant.
void Gate::CheckRejections(const Release& release, Findings& findings) const {
  for (const Decision* decision :
       decisions().About(release.package.ecosystem(), release.package.name())) {
    const ReviewKey& key = decision->key;
    if (decision->approved || (!key.version.empty() && key.version != release.version)) continue;
    // That is about one source, and not about the registry's package of the same name.
    if (key.rule == NameOf(Rule::kPinnedSource)) continue;
    findings.push_back(
        {.rule = RuleNamed(key.rule).value_or(Rule::kDenylist),
         .verdict = Verdict::kDeny,
         .message = fmt::format("{} rejected it: {}", decision->by, decision->reason),
         .next_step = "choose another package or release"});
  }
}

void Gate::CheckAdvisories(const Release& release, Findings& findings) const {
  if (!release.package.ecosystem().traits().is_system) MatchAdvisories(release, findings);
}

std::vector<Finding> Gate::JudgeSource(const Release& source) const {
  const EcosystemTraits& traits = source.package.ecosystem().traits();
  Findings findings;
  if (traits.is_system && !traits.osv_name.empty()) MatchAdvisories(source, findings);
  return Settled(source, "", std::move(findings));
}

void Gate::MatchAdvisories(const Release& release, Findings& findings) const {
  const auto could_not_check = [&](const Error& error) {
    findings.push_back(Draft(Rule::kCouldNotCheck, error.message(), error.hint()));
  };
  // A stale feed is still asked: what it denies stays denied.
  if (known_->feed_trouble) could_not_check(*known_->feed_trouble);
  if (!feeds()) return;
  if (const Status current = feeds()->CheckPublic(release.package.ecosystem()); !current)
    could_not_check(current.error());
  const Result<std::vector<Advisory>> advisories = feeds()->AdvisoriesFor(release.package);
  if (!advisories) return could_not_check(advisories.error());

  for (const Advisory& advisory : *advisories) {
    if (release.version.empty() ? !(advisory.is_malware && advisory.AffectsEveryVersion())
                                : !advisory.Affects(release.version)) {
      continue;
    }
    const std::string fix = advisory.NearestFix(release.version).value_or("");
    const std::string_view kind = advisory.is_malware ? "malware" : NameOf(advisory.severity);
    Finding finding = Draft(advisory.is_malware ? Rule::kMalware : Rule::kVulnerability,
                            fmt::format("{} ({}): {:.300}", advisory.id, kind, advisory.summary),
                            NextStepFor(advisory, fix));
    if (!advisory.is_malware && advisory.severity == Severity::kCritical) {
      finding.verdict = std::max(finding.verdict, VerdictOf(Rule::kCriticalVulnerability));
    }
    if (const Decision* decision = decisions().SetAsideOf(SetAsideKey(release, advisory.id))) {
      finding = Draft(Rule::kSetAside,
                      fmt::format("{} set aside {} ({}) for {}: {}", decision->by, advisory.id,
                                  kind, decision->key.version, decision->reason));
    }
    finding.detail = advisory.id;
    finding.fixed_version = fix;
    findings.push_back(std::move(finding));
  }
}

void Gate::CheckHash(const Candidate& candidate, Findings& findings) const {
  if (!candidate.registry->lacks_hash) return;
  if (candidate.registry->is_pinned_on_first_use) {
    return findings.push_back(
        Draft(Rule::kNoRegistryHash,
              "neither the registry nor a lockfile gives a hash, so the file is trusted as it is "
              "first fetched, and held to that hash from then on"));
  }
  findings.push_back(
      candidate.archive.empty()
          ? Draft(Rule::kIntegrity,
                  "the registry gives no hash to verify it by, and no lockfile pins one",
                  "use a registry that publishes hashes")
          : Draft(Rule::kNoRegistryHash,
                  "the registry publishes no usable hash, so only the lockfile's is checked"));
}

void Gate::CheckAge(const Candidate& candidate, Findings& findings) const {
  CheckPolicyAge(candidate, findings);
  CheckProjectAge(candidate, findings);
}

void Gate::CheckPolicyAge(const Candidate& candidate, Findings& findings) const {
  const RegistryFacts& facts = *candidate.registry;
  const Release& release = candidate.release;
  const Timestamp eligible_at = facts.published + (policy_.min_release_age_days * kSecondsPerDay);
  if (now() >= eligible_at || policy_.min_release_age_days == 0 ||
      policy_.first_party.Covers(release)) {
    return;
  }
  std::string message =
      fmt::format("{} {}, under {} ago, and most malicious releases are found within days",
                  facts.date_is_first_seen ? "the registry gives no date; it was first seen"
                                           : "it was published",
                  FormatTimestamp(facts.published), Count(policy_.min_release_age_days, "day"));
  if (const auto advisories = feeds() ? feeds()->AdvisoriesFor(release.package) : feeds().error()) {
    for (const Advisory& advisory : *advisories) {
      if (advisory.IsFixedBy(release.version)) message += "; it fixes " + advisory.id;
    }
  }
  Finding finding = Draft(Rule::kTooNew, std::move(message),
                          "use an older release, or wait until " + FormatTimestamp(eligible_at));
  finding.lapses_at = eligible_at;
  findings.push_back(std::move(finding));
}

void Gate::CheckProjectAge(const Candidate& candidate, Findings& findings) const {
  const RegistryFacts& facts = *candidate.registry;
  // When this home first saw a release says nothing of what the project meant.
  if (facts.date_is_first_seen) return;
  for (const ReleaseAge& age : project_ages_) {
    const Timestamp eligible_at = facts.published + age.seconds;
    const bool is_too_late = age.latest != 0 && facts.published > age.latest;
    if ((now() >= eligible_at && !is_too_late) || !age.covers(candidate.release)) continue;
    const auto earlier = std::ranges::find(findings, Rule::kTooNew, &Finding::rule);
    if (earlier != findings.end()) {
      if (!is_too_late && earlier->lapses_at >= eligible_at) continue;
      findings.erase(earlier);
    }
    Finding finding =
        Draft(Rule::kTooNew,
              fmt::format("it was published {}, later than the project allows ({})",
                          FormatTimestamp(facts.published), age.setting),
              is_too_late ? "use an older release"
                          : "use an older release, or wait until " + FormatTimestamp(eligible_at));
    finding.lapses_at = is_too_late ? 0 : eligible_at;
    findings.push_back(std::move(finding));
  }
}

void Gate::SettleByIndex(const Candidate& candidate, Findings& findings) const {
  const std::optional<UndatedIndex>& index = candidate.registry->undated_index;
  const auto wait = std::ranges::find(findings, Rule::kTooNew, &Finding::rule);
  if (!index || wait == findings.end() || !wait->review) return;
  const ReviewKey key{.ecosystem = wait->review->ecosystem,
                      .name = std::string(kUndatedIndex),
                      .rule = wait->review->rule,
                      .integrity = index->fingerprint,
                      .detail = index->origin};
  if (const Decision* decision = decisions().On(key)) {
    // After a rejection, each release waits by itself.
    if (decision->approved) findings.erase(wait);
    return;
  }
  *wait = {.rule = Rule::kTooNew,
           .verdict = wait->verdict,
           .message = fmt::format(
               "{} gives no dates, so its releases may be new. One approval accepts all that it "
               "has when a package is first asked for; what appears later still waits {}",
               index->origin, Count(policy_.min_release_age_days, "day")),
           .review = key};
}

void Gate::CheckStanding(const RegistryFacts& facts, Findings& findings) const {
  constexpr std::string_view kMoveOn = "move to a release that its publisher still stands behind";
  if (!facts.deprecation.empty()) {
    findings.push_back(Draft(Rule::kDeprecated,
                             fmt::format("its publisher says: '{:.300}'", facts.deprecation),
                             std::string(kMoveOn)));
  }
  if (!facts.yank.empty()) {
    findings.push_back(Draft(Rule::kYanked,
                             fmt::format("its publisher withdrew it: '{:.300}'", facts.yank),
                             std::string(kMoveOn)));
  }
  const LicenseStanding standing = JudgeLicense(facts.license, policy_.licenses);
  if (standing == LicenseStanding::kUnacceptable) {
    findings.push_back(
        Draft(Rule::kLicense,
              fmt::format("the policy does not accept its licence, '{:.200}'", facts.license),
              "choose a package under a licence that `tidegate policy show` permits"));
  } else if (standing == LicenseStanding::kUnknown) {
    findings.push_back(Draft(
        Rule::kUnknownLicense,
        facts.license.empty()
            ? "the registry names no licence for it"
            : fmt::format("its licence, '{:.200}', is not an SPDX expression", facts.license)));
  }
}

}  // namespace tidegate
