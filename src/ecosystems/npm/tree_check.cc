#include "ecosystems/npm/tree_check.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "core/npm/install_path.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "ecosystems/npm/edge_check.h"
#include "ecosystems/npm/entry_check.h"
#include "ecosystems/npm/registry.h"
#include "ecosystems/npm/source_check.h"
#include "ecosystems/plugin.h"
#include "pipeline/admission.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/dependency_paths.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/pinned_sources.h"
#include "resolver/npm/sources.h"

namespace tidegate::npm {
namespace {

using Kind = LockEntry::Kind;

/// Says where the hashes came from.
void NoteBorrowedHashes(const LockTree& tree, const CheckedTree& checked, Report& report) {
  const auto unpinned = std::ranges::count_if(checked.admitted, [&](const LockedRelease& each) {
    return !each.admitted.candidate().source &&
           !tree.borrowed_hashes.contains(each.release().ToString());
  });
  report.Note("yarn.lock's checksums cover yarn's own zip files, so " +
              (unpinned == 0 ? "the registry's hashes that tidegate.lock pins were used."
                             : fmt::format("the registry's hash was taken for {}; a build pins "
                                           "such hashes in tidegate.lock.",
                                           Count(unpinned, "package"))));
}

class TreeChecker {
 public:
  TreeChecker(Context& context, LockTree& tree, const Target& target, Report& report)
      : context_(context),
        admission_(context.admission),
        tree_(tree),
        target_(target),
        report_(report) {}

  CheckedTree Check(Omit omit) && {
    ApplyBorrowedHashes(tree_);
    PathSet checked_locally = SelectEntries(tree_, target_, omit);
    CheckLocally(checked_locally);
    LookUpWanted();
    if (tree_.graph && !Blocks(report_.verdict())) checked_locally = RespectPeers(omit);
    AdoptFound();
    AdoptSources(checked_locally);
    if (tree_.format == LockFormat::kPackageLock1) ComputeGroups(tree_);
    LeaveOutAbsentOptionals();

    // The registry's facts can rule out more: older lockfiles do not record libc.
    CheckedTree checked{.selected = SelectEntries(tree_, target_, omit)};
    std::erase_if(checked.selected, [&](auto& path) { return !checked_locally.contains(path); });
    ReportFailures(checked.selected);
    KeepOnly(checked.selected);
    for (auto& [release, found] : found_) CheckAgainstRegistry(found);
    const auto allowed = [&](const PathSet& so_far) { return AllowedByPath(so_far); };
    const PathSet unneeded = SettleEdges(context_, tree_, checked.selected, omit, allowed, report_);
    CheckEdges(checked.selected);
    std::map<Release, AdmittedRelease> admitted = AdmitFound(unneeded, checked.candidates);

    LeaveOut(unneeded, checked.selected);
    // After admitting, so that what their archives hold is reviewed in the same round.
    FlagOutOfRange(checked.selected);
    KeepOnly(checked.selected);
    for (auto& [release, found] : found_) {
      if (auto node = admitted.extract(release)) {
        checked.admitted.push_back({std::move(node.mapped()), std::move(found.facts),
                                    std::move(found.pins), std::move(found.paths)});
      }
    }
    if (BorrowsHashes(tree_)) NoteBorrowedHashes(tree_, checked, report_);
    return checked;
  }

 private:
  struct Found {
    ReleaseFacts facts;
    Candidate candidate;
    std::vector<Pin> pins;
    std::vector<std::string> paths;
  };

  void CheckLocally(const PathSet& selected) {
    // Only the registry can confirm this, and it will be asked.
    std::unordered_set<std::string_view> claimed_by_packages(selected.size());
    for (const std::string& path : selected) {
      const LockEntry& entry = tree_.entries.at(path);
      if (const std::optional<Release> release =
              CheckOrigin(admission_, entry, report_, &context_)) {
        if (!BorrowsHashes(tree_)) CheckHasHash(admission_, entry, tree_.format, report_);
        CheckPlatform(admission_, entry, target_, report_);
        wanted_[*release].paths.push_back(path);
      }
      if (entry.kind == Kind::kProject) continue;
      for (const Edge& edge : tree_.EdgesFrom(path)) claimed_by_packages.insert(edge.to);
    }
    std::vector<PackageId> packages;
    packages.reserve(wanted_.size());
    for (const auto& [release, wanted] : wanted_) packages.push_back(release.package);
    // If this fails, so will each package's own query.
    std::ignore = context_.facts.Prefetch(packages);
    for (auto& [release, wanted] : wanted_) {
      wanted.name = admission_.Clear(release, std::ranges::any_of(wanted.paths, [&](auto& path) {
                                       return claimed_by_packages.contains(path);
                                     }));
    }
  }

  /// Asks the registry about each release that nothing has denied.
  void LookUpWanted() {
    std::vector<Release> releases;
    for (const auto& [release, wanted] : wanted_) {
      if (wanted.name && report_.VerdictOf(release) < Verdict::kError) {
        releases.push_back(release);
      } else {
        report_.Add(release, wanted.name.findings);
      }
    }
    std::vector<std::optional<Result<KnownRelease>>> answers(releases.size());
    StepCounter counter(context_.progress, "Checking releases", releases.size());
    // What was resolved just now is at hand, and not worth a thread.
    const std::size_t unknown = std::ranges::count_if(releases, [&](const Release& release) {
      return !context_.Kept<Choices>().releases.Find(release);
    });
    ParallelFetch(releases.size(), std::min(unknown, kFetchThreads), [&](std::size_t i) {
      answers[i] = LookUpRelease(context_, *wanted_.at(releases[i]).name);
      counter.Tick();
    });
    for (std::size_t i = 0; i < releases.size(); ++i) Take(releases[i], *std::move(answers[i]));
  }

  void Take(const Release& release, Result<KnownRelease> known) {
    if (known) {
      found_.emplace(release, Found{std::move(known->facts), std::move(known->candidate)});
    } else {
      failures_.emplace(release, std::move(known).error());
    }
  }

  /// Moves the same releases to where their peers are, and gives the entries that are now wanted.
  PathSet RespectPeers(Omit omit) {
    std::vector<const Manifest*> published;
    published.reserve(found_.size());
    for (const auto& [release, found] : found_) published.push_back(&found.facts.manifest);
    if (const Status moved = LayOutWithPeers(tree_, published); !moved) report_.Fail(moved.error());

    for (auto& [release, wanted] : wanted_) wanted.paths.clear();
    PathSet selected = SelectEntries(tree_, target_, omit);
    for (const std::string& path : selected) {
      const std::optional<Release> release =
          CheckOrigin(admission_, tree_.entries.at(path), report_, &context_);
      if (release && wanted_.contains(*release)) wanted_.at(*release).paths.push_back(path);
    }
    return selected;
  }

  void AdoptFound() {
    for (auto& [release, found] : found_) {
      found.paths = wanted_.at(release).paths;
      for (const std::string& path : found.paths) {
        AdoptPublished(tree_, found.facts, tree_.entries.at(path));
        if (BorrowsHashes(tree_)) BorrowHash(tree_.entries.at(path), found.facts);
      }
    }
  }

  void AdoptSources(const PathSet& selected) {
    const auto is_taken = [&](const Release& release) { return wanted_.contains(release); };
    for (OpenedSource& source : OpenSources(context_, tree_, selected, is_taken, report_)) {
      const Release release = source.candidate.release;
      found_.emplace(release, Found{std::move(source.facts), std::move(source.candidate),
                                    std::move(source.pins), std::move(source.paths)});
    }
    for (const std::string& path : FindUnaskedSources(tree_, selected)) {
      const LockEntry& entry = tree_.entries.at(path);
      report_.Add(
          SubjectOf(entry),
          admission_.Foreign(SubjectOf(entry), {entry.origin.words + " in the lockfile alone"},
                             entry.resolved));
    }
  }

  /// A mirror need not carry other platforms' packages, and only it could say which those are.
  void LeaveOutAbsentOptionals() {
    std::set<std::string> absent;
    for (const auto& [release, error] : failures_) {
      for (const std::string& path : wanted_.at(release).paths) {
        LockEntry& entry = tree_.entries.at(path);
        if (error.code() != Code::kNotFound || !MayBeForAnotherPlatform(tree_, entry)) continue;
        entry.left_out = true;
        absent.insert(release.ToString());
      }
    }
    if (absent.empty()) return;
    report_.Note("Left out these optional packages, which the registry does not have: " +
                 Join(absent, ", "));
  }

  void ReportFailures(const PathSet& selected) {
    for (const auto& [release, error] : failures_) {
      const Wanted& wanted = wanted_.at(release);
      if (std::ranges::none_of(wanted.paths, [&](auto& path) { return selected.contains(path); })) {
        continue;
      }
      ReportFailure(admission_, release, error, wanted.name.findings, report_);
    }
  }

  void KeepOnly(const PathSet& selected) {
    for (auto& [release, found] : found_) {
      std::erase_if(found.paths, [&](auto& path) { return !selected.contains(path); });
    }
    std::erase_if(found_, [](const auto& entry) { return entry.second.paths.empty(); });
  }

  void CheckEdges(const PathSet& selected) {
    for (const std::string& path : FindSwappedPackages(tree_, selected)) {
      Flag(admission_, *tree_.Follow(path), Rule::kSource,
           fmt::format("the lockfile installs it as '{}', but nothing asks for that alias",
                       InstallPath::Parse(path)->name),
           kTamperHint, report_);
    }
    constexpr std::size_t kMostShown = 5;
    std::vector<std::string> unmet = tree_.disagreements;
    if (unmet.empty()) unmet = FindUnmetDependencies(tree_, selected);
    if (unmet.empty()) return;
    if (unmet.size() > kMostShown) {
      unmet[kMostShown] = fmt::format("and {} more", unmet.size() - kMostShown);
      unmet.resize(kMostShown + 1);
    }
    report_.Fail(Error(Code::kBadInput, "the lockfile is out of date: {}", Join(unmet, "; "))
                     .Hint(fmt::format("run `{}`", UpdateCommand(tree_.format))));
  }

  void FlagOutOfRange(const PathSet& selected) {
    std::map<Subject, std::pair<const LockEntry*, std::set<std::string>>> needs;
    for (const auto& [path, need] : FindOutOfRange(tree_, selected)) {
      const LockEntry* held = tree_.Follow(path);
      needs[SubjectOf(*held)].first = held;
      needs[SubjectOf(*held)].second.insert(need);
    }
    for (const auto& [subject, each] : needs) {
      Flag(admission_, *each.first, Rule::kOutOfRange,
           "the lockfile pins this version, but " + FirstFew(each.second),
           "find out why the lockfile has it: an older release may have flaws that the range "
           "rules out",
           report_);
    }
  }

  std::vector<Dependant> AsDependants(const PathSet& unneeded) const {
    std::vector<Dependant> packages;
    for (const auto& [release, found] : found_) {
      packages.push_back({found.candidate});
      // Otherwise a lockfile could plant a popular package only to have it vouch for another.
      if (!std::ranges::all_of(found.paths, [&](auto& path) { return unneeded.contains(path); })) {
        packages.back().dependencies = PackagesNamedBy(found.facts.manifest);
      }
    }
    return packages;
  }

  std::map<std::string, ArchiveToRead> AllowedByPath(const PathSet& unneeded) const {
    std::vector<Dependant> packages = AsDependants(unneeded);
    Report trial = report_;
    std::map<std::string, ArchiveToRead> allowed;
    for (const auto& [release, admitted] : admission_.AdmitTogether(packages, trial)) {
      const Found& found = found_.at(release);
      for (const std::string& path : found.paths)
        allowed.emplace(path, ArchiveToRead{admitted, found.facts, found.pins});
    }
    return allowed;
  }

  std::map<Release, AdmittedRelease> AdmitFound(const PathSet& unneeded,
                                                std::vector<Candidate>& candidates) {
    std::vector<Dependant> packages = AsDependants(unneeded);
    std::map<Release, AdmittedRelease> admitted = admission_.AdmitTogether(packages, report_);
    if (const Status kept = admission_.RememberDependants(packages); !kept)
      report_.Fail(kept.error());
    for (Dependant& package : packages) candidates.push_back(std::move(package.candidate));
    return admitted;
  }

  void LeaveOut(const PathSet& unneeded, PathSet& selected) {
    std::set<std::string> names;
    for (const std::string& path : unneeded) {
      selected.erase(path);
      names.insert(SubjectOf(tree_.entries.at(path)).ToString());
    }
    if (names.empty()) return;
    report_.Note(fmt::format(
        "Left out what only the lockfile asks for, and no package.json: {}. If the project needs "
        "such a package, add it as a dependency.",
        Abridged(Join(names, ", "), 1000)));
  }

  void CheckAgainstRegistry(Found& found) {
    if (found.candidate.source) return;
    for (const std::string& path : found.paths) {
      const LockEntry& entry = tree_.entries.at(path);
      // The other formats' entries may have been completed or moved since CheckLocally().
      if (tree_.format != LockFormat::kPackageLock) {
        CheckPlatform(admission_, entry, target_, report_);
        if (!BorrowsHashes(tree_)) CheckHasHash(admission_, entry, tree_.format, report_);
      }
      std::ranges::move(CheckPins(admission_, entry, tree_.format, found.facts, report_),
                        std::back_inserter(found.pins));
    }
    if (found.candidate.integrity.empty() && !found.pins.empty()) {
      found.candidate.archive = found.candidate.integrity = found.pins.front().integrity.ToString();
    }
  }

  struct Wanted {
    std::vector<std::string> paths;
    /// Its findings stand only if the registry is not asked, or does not answer.
    Judged<ClearedName> name;
  };

  Context& context_;
  const Admission& admission_;
  LockTree& tree_;
  const Target& target_;
  Report& report_;
  std::map<Release, Wanted> wanted_;
  std::map<Release, Found> found_;
  /// They count only for releases that are still wanted once the others are known.
  std::map<Release, Error> failures_;
};

}  // namespace

CheckedTree CheckTree(Context& context, LockTree& tree, const Target& target, Omit omit,
                      Report& report) {
  return TreeChecker(context, tree, target, report).Check(omit);
}

void CheckNamesInTree(Context& context, const LockTree& tree, Report& report) {
  std::vector<Dependant> packages;
  const auto add = [&](const auto& entries) {
    for (const auto& [path, entry] : entries) {
      if (std::optional<Release> release = CheckOrigin(context.admission, entry, report)) {
        packages.push_back({{.release = *std::move(release),
                             .integrity = entry.integrity,
                             .archive = entry.integrity},
                            PackagesNamedBy(entry.manifest)});
      }
    }
  };
  add(tree.entries);
  add(tree.extraneous);
  context.admission.AdmitTogether(packages, report);
  report.Note(
      "What depends on what, and each hash, was taken from the lockfile; without --names-only, the "
      "registry is asked.");
}

void AddDependencyPaths(const LockTree& tree, Report& report, Rows rows) {
  if (rows == Rows::kWithFindings && report.verdict() == Verdict::kAllow) return;
  const auto predecessors = tree.Predecessors();
  auto paths = PathsIn(tree, predecessors);
  std::set<Subject> explained;
  for (const auto& [path, from] : predecessors) {
    const Subject subject = SubjectOf(tree.entries.find(path)->second);
    if (rows == Rows::kAll ? !report.rows().contains(subject)
                           : report.VerdictOf(subject) == Verdict::kAllow)
      continue;
    DependencyPath via = paths.To(from);
    ReportRow& row = report.Add(subject);
    if (explained.insert(subject).second || via.size() < row.via.size()) row.via = std::move(via);
  }
}

}  // namespace tidegate::npm
