#include "gate/finding.h"

#include <algorithm>
#include <array>

namespace tidegate {
namespace {

constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"allow", "warn", "review", "error", "deny"});

struct RuleTraits {
  Rule rule;
  std::string_view name;
  std::optional<Verdict> fixed_verdict;
};

constexpr auto kRules = std::to_array<RuleTraits>({
    {Rule::kIntegrity, "integrity", Verdict::kDeny},
    {Rule::kUnsafeArchive, "unsafe-archive", Verdict::kDeny},
    {Rule::kInvalidName, "invalid-name", Verdict::kDeny},
    {Rule::kCouldNotCheck, "could-not-check", Verdict::kError},
    {Rule::kScriptFailed, "script-failed", Verdict::kError},
    {Rule::kOptionalSkipped, "optional-skipped", Verdict::kWarn},
    {Rule::kSource, "source"},
    {Rule::kPinnedSource, "pinned-source"},
    {Rule::kMalware, "malware"},
    {Rule::kDenylist, "denylist"},
    {Rule::kNotFound, "not-found"},
    {Rule::kDroppedEntry, "dropped-entry"},
    {Rule::kNoRegistryHash, "no-registry-hash"},
    {Rule::kOutOfRange, "out-of-range"},
    {Rule::kKnownTypo, "known-typo"},
    {Rule::kHallucinated, "hallucinated"},
    {Rule::kAppearedLater, "appeared-later"},
    {Rule::kLookalike, "lookalike"},
    {Rule::kUnfamiliar, "unfamiliar"},
    {Rule::kTooNew, "too-new"},
    {Rule::kVulnerability, "vulnerability"},
    {Rule::kCriticalVulnerability, "critical-vulnerability"},
    {Rule::kSetAside, "set-aside"},
    {Rule::kDeprecated, "deprecated"},
    {Rule::kYanked, "yanked"},
    {Rule::kLicense, "license"},
    {Rule::kUnknownLicense, "unknown-license"},
    {Rule::kHeldBack, "held-back"},
    {Rule::kScriptSecrets, "script-secrets"},
    {Rule::kScriptTamper, "script-tamper"},
    {Rule::kScriptNetwork, "script-network"},
    {Rule::kScriptDaemon, "script-daemon"},
    {Rule::kNotReproducible, "not-reproducible"},
    {Rule::kStartupCode, "startup-code"},
    {Rule::kFileCollision, "file-collision"},
    {Rule::kBadSignature, "bad-signature"},
    {Rule::kUnsigned, "unsigned"},
    {Rule::kManifestMismatch, "manifest-mismatch"},
    {Rule::kNewScript, "new-script"},
    {Rule::kNewPublisher, "new-publisher"},
    {Rule::kNewExecutable, "new-executable"},
    {Rule::kLostProvenance, "lost-provenance"},
    {Rule::kDisguisedExecutable, "disguised-executable"},
    {Rule::kShadowedCommand, "shadowed-command"},
    {Rule::kArchiveOnly, "archive-only"},
    {Rule::kCodeSecrets, "code-secrets"},
    {Rule::kSuspiciousCode, "suspicious-code"},
    {Rule::kLoadHang, "load-hang"},
    {Rule::kNotLoaded, "not-loaded"},
});

const RuleTraits& TraitsOf(Rule rule) {
  return *std::ranges::find(kRules, rule, &RuleTraits::rule);
}

}  // namespace

std::string_view NameOf(Verdict verdict) {
  return kVerdictNames[static_cast<std::size_t>(verdict)];
}

std::optional<Verdict> SettableVerdictNamed(std::string_view name) {
  for (const Verdict verdict :
       {Verdict::kAllow, Verdict::kWarn, Verdict::kReview, Verdict::kDeny}) {
    if (NameOf(verdict) == name) return verdict;
  }
  return std::nullopt;
}

std::string_view NameOf(Rule rule) {
  return TraitsOf(rule).name;
}

std::optional<Rule> RuleNamed(std::string_view name) {
  const auto* found = std::ranges::find(kRules, name, &RuleTraits::name);
  return found == kRules.end() ? std::nullopt : std::optional(found->rule);
}

bool IsAboutName(Rule rule) {
  return rule == Rule::kKnownTypo || rule == Rule::kHallucinated || rule == Rule::kAppearedLater ||
         rule == Rule::kLookalike || rule == Rule::kUnfamiliar;
}

std::vector<Rule> AllRules() {
  std::vector<Rule> rules;
  std::ranges::transform(kRules, std::back_inserter(rules), &RuleTraits::rule);
  return rules;
}

Verdict WorstOf(const std::vector<Finding>& findings) {
  Verdict worst = Verdict::kAllow;
  for (const Finding& finding : findings) worst = std::max(worst, finding.verdict);
  return worst;
}

std::optional<Verdict> FixedVerdictOf(Rule rule) {
  return TraitsOf(rule).fixed_verdict;
}

const Finding& GravestOf(const std::vector<Finding>& findings) {
  return *std::ranges::max_element(findings, {}, &Finding::verdict);
}

}  // namespace tidegate
