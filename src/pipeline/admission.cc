#include "pipeline/admission.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <set>
#include <utility>

#include "core/text.h"

namespace tidegate {
namespace {

bool IsUnfamiliar(const Finding& finding) {
  return finding.rule == Rule::kUnfamiliar;
}

/// In observe mode a finding that needs review does not block, but it must still keep its package
/// from vouching, or the trial would show less than enforcement will.
bool HoldsBack(const Finding& finding) {
  return Blocks(finding.verdict) || finding.review.has_value();
}

void Append(std::vector<Finding> more, std::vector<Finding>& findings) {
  std::ranges::move(more, std::back_inserter(findings));
}

}  // namespace

Admission::Admission(const Policy& policy, GateKnowledge knowledge, FactStore& facts)
    : policy_(policy), gate_(policy, std::move(knowledge)), facts_(facts) {}

Admission Admission::Within(const Scope& scope) const {
  Admission within = *this;
  within.gate_.Tighten(scope.rules);
  within.scripts_ = scope.scripts.value_or(scripts_);
  within.opens_archives_ = scope.opens_archives;
  within.only_loads_ = scope.only_loads;
  if (within.scripts_ != Scope::Scripts::kAlwaysRun) {
    within.gate_.RequireAges(scope.limits.release_ages);
    within.script_ban_ = scope.limits.script_ban;
    within.scope_registries_ = scope.limits.scope_registries;
  }
  return within;
}

Admission Admission::Watched(Watcher watcher) const {
  Admission watched = *this;
  watched.watcher_ = std::move(watcher);
  return watched;
}

Judged<PackageId> Admission::ParseName(Ecosystem ecosystem, const std::string& name) const {
  if (Result<PackageId> package = PackageId::Parse(ecosystem, name))
    return {{}, *std::move(package)};
  return {gate_.JudgeInvalidName(ecosystem, name)};
}

Judged<ClearedName> Admission::Clear(const Release& release, bool is_dependency) const {
  Candidate candidate{.release = release, .is_vouched_for = is_dependency};
  Findings findings = gate_.Judge(candidate);
  if (WorstOf(findings) == Verdict::kDeny && LacksOnlyDependant(findings))
    findings = WeighWithDependants(candidate).listed;
  if (WorstOf(findings) >= Verdict::kError) return {std::move(findings)};
  return {std::move(findings), ClearedName(std::move(candidate))};
}

Judged<ClearedName> Admission::ClearListed(const Release& release) const {
  Findings findings = gate_.JudgeListed(release);
  if (WorstOf(findings) >= Verdict::kError) return {std::move(findings)};
  return {std::move(findings), ClearedName({release})};
}

std::vector<Finding> Admission::Objections(const Candidate& candidate) const {
  Findings findings = gate_.JudgeVersion(candidate);
  std::erase_if(findings, [](const Finding& each) { return !Blocks(each.verdict); });
  for (Finding& finding : JudgeLearnt(candidate, false)) {
    // An older release would need a review of its scripts just the same, but not of what this
    // gained.
    if (finding.verdict >= Verdict::kError || HoldsForCode(finding))
      findings.push_back(std::move(finding));
  }
  return findings;
}

Finding Admission::HeldBack(const Candidate& chosen, const std::string& wanted,
                            const std::vector<Finding>& objections) const {
  std::vector<std::string> reasons;
  reasons.reserve(objections.size());
  for (const Finding& objection : objections)
    reasons.push_back(fmt::format("{}: {}", NameOf(objection.rule), objection.message));
  const Timestamp lapses_at = objections.size() == 1 ? objections.front().lapses_at : 0;
  Finding finding = gate_.Raise(
      chosen.release, chosen.integrity, Rule::kHeldBack,
      fmt::format("wanted {} but chose {}, the newest that the gate allows ({})", wanted,
                  chosen.release.version, Join(reasons, "; ")),
      lapses_at != 0 ? fmt::format("{} becomes eligible at {}", wanted, FormatTimestamp(lapses_at))
                     : fmt::format("vet {} by its exact version to see what it needs", wanted));
  finding.wanted_version = wanted;
  finding.lapses_at = lapses_at;
  return finding;
}

bool Admission::Standing::Vouches() const {
  return Passes() && std::ranges::none_of(listed, HoldsBack);
}

Admission::Standing Admission::Weigh(const Candidate& candidate) const {
  return {gate_.Judge(candidate), JudgeLearnt(candidate, opens_archives_)};
}

Admission::Standing Admission::WeighWithDependants(Candidate& candidate) const {
  Standing standing = Weigh(candidate);
  if (std::ranges::none_of(standing.listed, IsUnfamiliar)) return standing;
  const Result<bool> has_one = HasAllowedDependant(candidate.release.package);
  if (!has_one) standing.listed.push_back(Explain(has_one.error()));
  if (!has_one || !*has_one) return standing;
  candidate.is_vouched_for = true;
  return Weigh(candidate);
}

Result<bool> Admission::HasAllowedDependant(const PackageId& package) const {
  // Searches up through dependants for one that needs none itself, so a cycle alone finds nothing.
  std::set<PackageId> seen = {package};
  for (std::vector<PackageId> pending = {package}; !pending.empty();) {
    std::vector<Candidate> dependants = TRY(facts_.DependantsOf(pending.back()));
    pending.pop_back();
    for (Candidate& dependant : dependants) {
      if (Weigh(dependant).Vouches()) return true;
      dependant.is_vouched_for = true;
      if (Weigh(dependant).Vouches() && seen.insert(dependant.release.package).second)
        pending.push_back(dependant.release.package);
    }
  }
  return false;
}

Judged<AdmittedRelease> Admission::Conclude(Candidate candidate, Standing standing) const {
  if (watcher_) watcher_(*this, candidate);
  const bool passes = standing.Passes();
  if (!passes || !opens_archives_) Append(std::move(standing.learnt), standing.listed);
  if (!passes) return {std::move(standing.listed)};
  return {std::move(standing.listed), AdmittedRelease(std::move(candidate))};
}

Judged<AdmittedRelease> Admission::Admit(Candidate candidate) const {
  Standing standing = WeighWithDependants(candidate);
  return Conclude(std::move(candidate), std::move(standing));
}

std::vector<Admission::Standing> Admission::WeighTogether(
    std::vector<Dependant>& packages, const std::vector<bool>& was_blocked) const {
  std::multimap<PackageId, std::size_t> by_name;
  for (Dependant& package : packages) {
    package.candidate.is_vouched_for = package.is_vouched_for_outside;
    by_name.emplace(package.candidate.release.package, by_name.size());
  }

  // One that is not weighed yet has no findings, so it is only marked.
  std::vector<Standing> standings(packages.size());
  const auto vouch_for = [&](const PackageId& dependency, std::vector<std::size_t>& changed) {
    for (auto [named, last] = by_name.equal_range(dependency); named != last; ++named) {
      const std::size_t i = named->second;
      if (std::exchange(packages[i].candidate.is_vouched_for, true)) continue;
      if (std::ranges::none_of(standings[i].listed, IsUnfamiliar)) continue;
      standings[i] = Weigh(packages[i].candidate);
      changed.push_back(i);
    }
  };
  const auto spread = [&](std::size_t first) {
    for (std::vector<std::size_t> pending = {first}; !pending.empty();) {
      const std::size_t i = pending.back();
      pending.pop_back();
      if (was_blocked[i] || !standings[i].Vouches()) continue;
      for (const PackageId& dependency : packages[i].dependencies) vouch_for(dependency, pending);
    }
  };
  for (std::size_t i = 0; i < packages.size(); ++i) {
    standings[i] = Weigh(packages[i].candidate);
    spread(i);
  }
  // The home's memory costs more to ask, so it comes last.
  for (std::size_t i = 0; i < packages.size(); ++i) {
    if (std::ranges::none_of(standings[i].listed, IsUnfamiliar)) continue;
    standings[i] = WeighWithDependants(packages[i].candidate);
    spread(i);
  }
  return standings;
}

std::map<Release, AdmittedRelease> Admission::AdmitTogether(std::vector<Dependant>& packages,
                                                            Report& report) const {
  std::vector<bool> was_blocked;
  was_blocked.reserve(packages.size());
  for (const Dependant& package : packages)
    was_blocked.push_back(Blocks(report.VerdictOf(package.candidate.release)));
  std::vector<Standing> standings = WeighTogether(packages, was_blocked);

  std::map<Release, AdmittedRelease> admitted;
  for (std::size_t i = 0; i < packages.size(); ++i) {
    const Release& release = packages[i].candidate.release;
    Judged<AdmittedRelease> judged = Conclude(packages[i].candidate, std::move(standings[i]));
    report.Add(release, judged.findings);
    if (judged && !was_blocked[i]) admitted.emplace(release, *std::move(judged.value));
  }
  return admitted;
}

Status Admission::RememberDependants(const std::vector<Dependant>& packages) const {
  // Every dependant is kept, not one a name: that one might be part of a cycle, or be denied later.
  std::map<PackageId, bool> is_unfamiliar;
  std::vector<std::pair<PackageId, const Candidate*>> kept;
  for (const Dependant& package : packages) {
    for (const PackageId& dependency : package.dependencies) {
      const auto [known, is_new] = is_unfamiliar.try_emplace(dependency);
      if (is_new) known->second = gate_.IsUnfamiliar(dependency);
      if (known->second) kept.emplace_back(dependency, &package.candidate);
    }
  }
  return facts_.AddDependants(kept, gate_.now());
}

Judged<ReadableRelease> Admission::ClearForReview(Candidate candidate) const {
  Standing standing = WeighWithDependants(candidate);
  const bool is_denied =
      std::max(WorstOf(standing.listed), WorstOf(standing.learnt)) >= Verdict::kError;
  if (is_denied || !opens_archives_) Append(std::move(standing.learnt), standing.listed);
  if (is_denied) return {std::move(standing.listed)};
  return {std::move(standing.listed), ReadableRelease(std::move(candidate))};
}

Judged<AdmittedRelease> Admission::AdmitSystem(const Release& binary, const Release& source,
                                               bool is_from_base) const {
  Findings findings = gate_.JudgeListed(binary);
  Findings about_source = source == binary ? Findings() : gate_.JudgeListed(source);
  if (!is_from_base) Append(gate_.JudgeSource(source), about_source);
  for (Finding& finding : about_source) {
    if (std::ranges::count(findings, finding) > 0) continue;
    if (source != binary && finding.rule != Rule::kCouldNotCheck) {
      finding.message =
          fmt::format("it is built from {}, and {}", Subject(source).ToString(), finding.message);
    }
    findings.push_back(std::move(finding));
  }
  return Conclude({binary}, {std::move(findings)});
}

Judged<AdmittedRelease> Admission::AdmitSystem(Candidate candidate) const {
  Findings findings = gate_.JudgeVersion(candidate);
  return Conclude(std::move(candidate), {std::move(findings)});
}

bool Admission::WouldRun(const Candidate& candidate, const ContentFacts& facts) const {
  if (!facts.script || facts.script->is_load || scripts_ == Scope::Scripts::kAlwaysRun) return true;
  const Release owner =
      ReleaseBeside(candidate.release, facts.script->carried).value_or(candidate.release);
  if (scripts_ == Scope::Scripts::kSkipped || policy_.scripts.skip.Covers(owner)) return false;
  // Like any approval, a reviewer's skip lifts no denial. Nor does a project's.
  const bool is_skipped =
      gate_.decisions().SkipsScripts(owner, facts.script->integrity) || !ScriptBanOn(owner).empty();
  return !is_skipped || WorstOf(gate_.JudgeContent(candidate, facts)) == Verdict::kDeny;
}

Admission::Findings Admission::JudgeKnown(const Candidate& candidate,
                                          const std::function<bool(ContentFacts&)>& counts) const {
  if (candidate.release.package.ecosystem().traits().is_system) return {};
  Result<std::vector<ContentFacts>> known = facts_.About(candidate);
  if (!known) {
    return {Explain(std::move(known)
                        .error()
                        .As(Code::kUnavailable)
                        .While("reading what this home knows of it"))};
  }
  Findings findings;
  for (ContentFacts& facts : *known) {
    if (facts.script && facts.script->is_on_own_base) continue;
    if (counts(facts)) Append(gate_.JudgeContent(candidate, facts), findings);
  }
  return findings;
}

Admission::Findings Admission::JudgeLearnt(const Candidate& candidate, bool will_open) const {
  return JudgeKnown(candidate, [&](ContentFacts& facts) {
    if (will_open) {
      // The registry may have mended its side, or a limit have been raised, which only opening the
      // archive again can show.
      facts.hazard.clear();
      facts.misstatements = facts.misstated_needs = {};
      std::erase_if(facts.earlier,
                    [](auto& each) { return each.native == EarlierArchive::Native::kUnknown; });
    }
    return WouldRun(candidate, facts);
  });
}

Admission::Findings Admission::Keep(const Candidate& candidate, const ContentFacts& facts) const {
  Findings findings = gate_.JudgeContent(candidate, facts);
  // With no hash, as for a release that is only compared with, they would stick to any archive.
  if (facts.archive.empty()) return findings;
  ContentFacts kept = facts;
  // These say only that something failed this time.
  for (EarlierArchive& earlier : kept.earlier) {
    if (!earlier.problem.empty()) earlier = {earlier.version, earlier.is_compatible};
  }
  if (kept.script) kept.script->behaviour.gap.clear();
  if (const Status added = facts_.Add(candidate.release, kept, !findings.empty()); !added)
    findings.push_back(Explain(added.error()));
  return findings;
}

std::vector<Finding> Admission::Learn(const ReadableRelease& release,
                                      const ContentFacts& facts) const {
  const Candidate& candidate = release.candidate();
  Findings findings = Keep(candidate, facts);
  if (IsWorthReading(candidate)) NoteRead(candidate, facts);
  Append(JudgeKnown(candidate,
                    [&](ContentFacts& other) {
                      return other.how != facts.how && WouldRun(candidate, other);
                    }),
         findings);
  return findings;
}

Judged<AdmittedArchive> Admission::AdmitArchive(const AdmittedRelease& release,
                                                const ContentFacts& facts) const {
  Findings findings = Learn(release, facts);
  if (Blocks(WorstOf(findings))) return {std::move(findings)};
  return {std::move(findings), AdmittedArchive(release)};
}

std::vector<Finding> Admission::JudgePatched(const AdmittedRelease& release,
                                             const std::string& integrity,
                                             const ArchiveFacts& added) const {
  Findings findings = gate_.JudgeContent({release.release(), integrity}, {.holds = added});
  for (const auto& [event, command] : added.scripts) {
    findings.push_back(gate_.Raise(release.release(), integrity, Rule::kNewScript,
                                   fmt::format("it has a new {} script: '{:.200}'", event, command),
                                   "take the script out of the patch"));
  }
  for (Finding& finding : findings) {
    finding.message.insert(0, "once the project has patched it, ");
    finding.archive = integrity;
  }
  return findings;
}

std::vector<Finding> Admission::LearnFromScript(const AdmittedArchive& archive,
                                                const std::string& run_key, ScriptFacts run) const {
  const Candidate& candidate = archive.candidate();
  // Few builds run a script twice, and the others must not replace what that showed.
  ScriptFacts repeated{.carried = run.carried,
                       .integrity = run.integrity,
                       .is_on_own_base = run.is_on_own_base,
                       .varying_paths = std::exchange(run.varying_paths, {})};
  Findings findings = Keep(
      candidate, {.archive = candidate.archive, .how = "run:" + run_key, .script = std::move(run)});
  if (!repeated.varying_paths.empty()) {
    Append(Keep(candidate, {.archive = candidate.archive,
                            .how = "second-run:" + run_key,
                            .script = std::move(repeated)}),
           findings);
  }
  return findings;
}

std::optional<AdmittedSet> Admission::AdmitAll(std::vector<AdmittedArchive> archives,
                                               const Report& report) {
  if (Blocks(report.verdict())) return std::nullopt;
  return AdmittedSet(std::move(archives));
}

AdmittedSet Admission::AdmitSystemSet(const std::vector<AdmittedRelease>& packages) {
  std::vector<AdmittedArchive> archives;
  for (const AdmittedRelease& package : packages) {
    assert(package.package().ecosystem().traits().is_system);
    archives.push_back(AdmittedArchive(package));
  }
  return AdmittedSet(std::move(archives));
}

Finding Admission::Raise(const Subject& subject, const std::string& integrity, Rule rule,
                         std::string message, std::string next_step) const {
  Finding finding = gate_.Raise(subject, integrity, rule, std::move(message), std::move(next_step));
  if (!FixedVerdictOf(rule)) finding.archive = integrity;
  return finding;
}

bool LacksOnlyDependant(std::vector<Finding> findings) {
  return std::ranges::any_of(findings, HoldsBack) && std::erase_if(findings, IsUnfamiliar) > 0 &&
         std::ranges::none_of(findings, HoldsBack);
}

bool VersionChoice::Offer(Candidate candidate) {
  std::vector<Finding> objections = admission_.Objections(candidate);
  if (objections.empty()) allowed_ = candidate;
  // What could not be checked for one release could not be for an older one either.
  const bool is_hopeless = std::ranges::count(objections, Verdict::kError, &Finding::verdict) > 0;
  if (!wanted_) {
    wanted_ = std::move(candidate);
    objections_ = std::move(objections);
  }
  return allowed_ || is_hopeless;
}

std::vector<Finding> VersionChoice::Explain() const {
  if (!allowed_ || objections_.empty()) return {};
  return {admission_.HeldBack(*allowed_, wanted_->release.version, objections_)};
}

}  // namespace tidegate
