#include "runtime/load/loading.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/parallel_fetch.h"
#include "core/text.h"
#include "runtime/load/sifting.h"

namespace tidegate {
namespace {

using ArchivesByRelease = std::map<Release, const AdmittedArchive*>;

/// Loads releases, and finds out whose doing it is if anything is seen.
class LoadSession {
 public:
  LoadSession(Context& context, Toolchain& toolchain, const AdmittedSet& admitted,
              const InstalledCode& code, const ArchivesByRelease& archives, LoadBench bench,
              Report& report)
      : context_(context),
        toolchain_(toolchain),
        admitted_(admitted),
        code_(code),
        archives_(archives),
        bench_(std::move(bench)),
        report_(report) {}

  /// `base` is as for Admission::HasLoaded(). Gives those that stay unloaded, by the reason.
  Result<std::map<std::string, std::vector<Candidate>>> Run(const std::set<Release>& due,
                                                            const std::string& base) && {
    for (std::set<Release> next = due; !next.empty();) {
      TRY(Observe({next.begin(), next.end()}));
      // Importing a package imports its dependencies, so they are tried without it.
      for (const Release& release : std::exchange(next, {})) {
        if (OwnDeedsOf(release).IsAny()) next.merge(code_.NeedsOf(release));
      }
      std::erase_if(next, [&](const Release& each) { return loads_.contains(each); });
    }

    std::multimap<std::size_t, Release> dependencies_first;
    for (const auto& [release, load] : loads_) {
      dependencies_first.emplace(load.outcome.deeds.IsAny() ? code_.NeedsOf(release).size() : 0,
                                 release);
    }
    std::map<std::string, std::vector<Candidate>> unloaded;
    for (const auto& [size, release] : dependencies_first) {
      const bool is_due = due.contains(release);
      const std::string& failure = loads_.at(release).outcome.failure;
      TRY(Conclude(release, is_due && failure.empty(), base));
      if (is_due && !failure.empty()) unloaded[failure].push_back(CandidateOf(release));
    }
    return unloaded;
  }

 private:
  struct Prepared {
    std::vector<ModuleToLoad> modules;
    std::function<bool(std::string_view path)> owns;
  };

  const Candidate& CandidateOf(const Release& release) const {
    return archives_.at(release)->candidate();
  }

  bool IsChosen(const Release& release) const {
    return !context_.admission.WhyLoad(CandidateOf(release)).empty();
  }

  /// The last that had been out for a while, or publishing an attack twice would excuse it. If it
  /// cannot be had, more is imported and nothing is excused.
  std::optional<EarlierCode> ReleaseBefore(const Release& release) const {
    const std::vector<EarlierRelease> baselines = BaselinesOf(CandidateOf(release));
    if (baselines.empty()) return std::nullopt;
    const Judged<ClearedName> name =
        context_.admission.ClearListed({release.package, baselines.front().version});
    if (!name) return std::nullopt;
    Result<std::optional<EarlierCode>> opened = code_.OpenEarlier(release, *name);
    return opened ? *std::move(opened) : std::nullopt;
  }

  Result<Prepared> Prepare(const Release& release) const {
    const ReleaseCode code = TRY(code_.CodeOf(release));
    std::vector<ModuleToLoad> modules = EntryModules(code);
    const bool has_more = std::ranges::any_of(code.modules, [&](const auto& module) {
      return std::ranges::count(modules, module.second.name, &ModuleToLoad::name) == 0;
    });
    if (has_more && IsChosen(release)) {
      const std::optional<EarlierCode> before = ReleaseBefore(release);
      modules = TRY(ChooseModules(code, before ? &before->code : nullptr,
                                  context_.admission.ConcernsOf(CandidateOf(release))));
    }
    return Prepared{std::move(modules), code.owns};
  }

  Status Observe(const std::vector<Release>& releases) {
    std::vector<Result<Prepared>> prepared(releases.size(), Prepared());
    ParallelFetch(releases.size(), kFetchThreads,
                  [&](std::size_t i) { prepared[i] = Prepare(releases[i]); });
    std::vector<Release> with_code;
    for (std::size_t i = 0; i < releases.size(); ++i) {
      prepared_[releases[i]] = TRY(std::move(prepared[i]));
      if (prepared_[releases[i]].modules.empty()) {
        loads_[releases[i]] = {};
      } else {
        with_code.push_back(releases[i]);
      }
    }
    loads_.merge(
        TRY(SiftLoads(with_code, [&](const std::vector<Release>& group) -> Result<LoadOutcome> {
          LoadPlan plan;
          for (const Release& release : group)
            plan.emplace_back(release, prepared_.at(release).modules);
          return bench_.Run(admitted_, plan, TRY(code_.LayOut(group)));
        })));
    return Ok{};
  }

  /// A package may keep what it likes in its own folder.
  Deeds OwnDeedsOf(const Release& release) const {
    Deeds deeds = loads_.at(release).outcome.deeds;
    deeds.DropWrites(prepared_.at(release).owns);
    return deeds;
  }

  /// Drops what its dependencies do without it, and names those that may have done the rest.
  /// Returns whether one of them is held, whose deeds may have hidden this release's.
  bool SetDependenciesApart(const Release& release, Deeds& deeds,
                            std::vector<Release>& suspects) const {
    bool needs_held = false;
    for (const Release& needed : code_.NeedsOf(release)) {
      Deeds theirs = loads_.at(needed).outcome.deeds;
      if (theirs.IsAny() && code_.NeedsOf(needed).contains(release)) {
        suspects.push_back(needed);
        continue;
      }
      deeds.Drop(theirs);
      // The names of its temporary files differ from run to run.
      const auto& owns = prepared_.at(needed).owns;
      if (theirs.DropWrites(owns)) deeds.DropWrites(owns);
      needs_held = needs_held || (theirs.IsAny() && Blocks(report_.VerdictOf(needed)));
      // It may act only when it is called.
      if (IsChosen(needed) && !context_.admission.ConcernsOf(CandidateOf(needed)).empty())
        suspects.push_back(needed);
    }
    return needs_held;
  }

  Status DropWhatWasDoneBefore(const Release& release, Deeds& deeds) const {
    const std::optional<EarlierCode> before = ReleaseBefore(release);
    if (!before) return Ok{};
    const Admission& admission = context_.admission;
    const Judged<AdmittedRelease> admitted = admission.Admit(before->release.candidate());
    if (!admitted) return Ok{};
    const Result<ContentFacts> facts = before->describe();
    if (!facts) return Ok{};
    const Judged<AdmittedArchive> archive = admission.AdmitArchive(*admitted, *facts);
    if (!archive) return Ok{};
    Result<FileTree> layer = before->lay_out();
    if (!layer) return Ok{};
    const Release& earlier = archive->release();
    LoadOutcome outcome = TRY(bench_.Run(
        *archive, {{earlier, MatchingModules(before->code, prepared_.at(release).modules)}},
        *std::move(layer)));
    deeds.DropAsBefore(std::move(outcome.deeds), earlier.version, release.version);
    return Ok{};
  }

  /// `is_whole` says that having seen nothing is worth remembering too.
  Status Conclude(const Release& release, bool is_whole, std::string base) {
    const SiftedLoad& load = loads_.at(release);
    Deeds deeds = OwnDeedsOf(release);
    std::vector<Release> suspects = load.companions;
    if (deeds.IsAny() && SetDependenciesApart(release, deeds, suspects)) is_whole = false;
    // The release before would call the same suspects, and so excuse them.
    if (deeds.IsAny() && suspects.empty()) TRY(DropWhatWasDoneBefore(release, deeds));
    const bool is_altered = code_.IsAltered(release);
    if (!deeds.IsAny() && (!is_whole || is_altered)) return Ok{};

    ScriptFacts facts{.integrity = CandidateOf(release).integrity,
                      .was_lacking = code_.IsLacking(release)};
    if (deeds.IsAny()) {
      facts.behaviour = std::move(deeds.seen);
      facts.output = load.outcome.output;
      facts.hang = std::move(deeds.hang);
      facts.timeout_seconds = bench_.timeout_seconds;
      for (const Release& suspect : suspects) facts.suspects.push_back(suspect.ToString());
    }
    if (is_altered) base = load.outcome.key;
    if (!base.empty()) toolchain_.run_keys().insert(base);
    report_.Add(release,
                context_.admission.LearnFromLoad(*archives_.at(release), base, std::move(facts)));
    return Ok{};
  }

  Context& context_;
  Toolchain& toolchain_;
  const AdmittedSet& admitted_;
  const InstalledCode& code_;
  const ArchivesByRelease& archives_;
  const LoadBench bench_;
  Report& report_;
  std::map<Release, Prepared> prepared_;
  std::map<Release, SiftedLoad> loads_;
};

}  // namespace

Status LoadReleases(Context& context, Toolchain& toolchain, const AdmittedSet& admitted,
                    const InstalledCode& code, bool may_run_code, Report& report) {
  const Admission& admission = context.admission;
  const std::set<Release> installed = code.Releases();
  const std::string base = toolchain.has_base() ? TRY(toolchain.RuntimeLayer()).digest.Hex() : "";
  ArchivesByRelease archives;
  for (const AdmittedArchive& archive : admitted.archives()) {
    if (installed.contains(archive.release())) archives.emplace(archive.release(), &archive);
  }
  std::set<Release> due;
  std::vector<Candidate> candidates;
  for (const auto& [release, archive] : archives) {
    const Candidate& candidate = archive->candidate();
    if (admission.SparesLoad(release) || admission.WhyLoad(candidate).empty() ||
        admission.HasLoaded(candidate, base, may_run_code && !code.IsLacking(release)))
      continue;
    due.insert(release);
    candidates.push_back(candidate);
  }
  if (due.empty()) return Ok{};
  if (!may_run_code) {
    ReportNotLoaded(admission, candidates, "--scripts=skip runs no package's code",
                    "build once without that option", report);
    return Ok{};
  }

  const Blob runtime = TRY(toolchain.RuntimeLayer());
  const auto unloaded = [&]() -> Result<std::map<std::string, std::vector<Candidate>>> {
    LoadBench bench{toolchain.runner(), TRY(toolchain.runner().Prepare()), runtime, code.Loader(),
                    context.policy.code.load_timeout_seconds};
    return LoadSession(context, toolchain, admitted, code, archives, std::move(bench), report)
        .Run(due, base);
  }();
  if (unloaded.FailedWith(Code::kIntegrity)) return unloaded.error();
  if (!unloaded) {
    std::erase_if(candidates,
                  [&](const Candidate& each) { return admission.HasLoaded(each, base); });
    const Error& error = unloaded.error();
    ReportNotLoaded(admission, candidates, error.message(),
                    error.hint().empty() ? "`tidegate doctor` says what is missing" : error.hint(),
                    report);
  } else {
    for (const auto& [reason, some] : *unloaded)
      ReportNotLoaded(admission, some, reason, "see what it does with `tidegate inspect`", report);
  }
  // A build with a note is never taken for unchanged.
  if (!unloaded || !unloaded->empty()) report.Note("The next build tries the loading again.");
  return Ok{};
}

void ReportNotLoaded(const Admission& admission, const std::vector<Candidate>& candidates,
                     std::string_view reason, const std::string& next_step, Report& report) {
  constexpr std::size_t kMostToldApart = 3;
  const auto raise = [&](const Candidate& candidate, const std::string& what) {
    return admission.Raise(candidate.release, candidate.integrity, Rule::kNotLoaded,
                           fmt::format("{}: {}", what, reason), next_step);
  };
  std::vector<Finding> findings;
  findings.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    findings.push_back(
        raise(candidate, admission.WhyLoad(candidate) + ", but it was not loaded in a microVM"));
  }
  if (findings.size() <= kMostToldApart || Blocks(WorstOf(findings))) {
    for (std::size_t i = 0; i < findings.size(); ++i)
      report.Add(candidates[i].release, {findings[i]});
    return;
  }
  std::vector<std::string> others;
  for (std::size_t i = 1; i < candidates.size(); ++i)
    others.push_back(candidates[i].release.ToString());
  report.Add(
      candidates.front().release,
      {raise(candidates.front(), fmt::format("it and {} others ({}) were not loaded in a microVM",
                                             others.size(), FirstFew(others)))});
}

std::optional<ReadableRelease> ClearEarlier(const Admission& admission, Candidate earlier) {
  earlier.is_vouched_for = true;
  return admission.ClearForReview(std::move(earlier)).value;
}

}  // namespace tidegate
