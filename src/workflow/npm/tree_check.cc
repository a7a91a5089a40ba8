#include "workflow/npm/tree_check.h"

#include <algorithm>

#include "core/npm/install_path.h"
#include "core/npm/semver.h"
#include "core/parallel.h"
#include "core/text.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/sources.h"
#include "workflow/npm/registry_access.h"

namespace tidegate::npm {
namespace {

using Kind = LockEntry::Kind;

constexpr std::string_view kTamperHint =
    "find out who changed this entry, and restore it from version control";

Subject SubjectOf(const LockEntry& entry) {
  return {Ecosystem::kNpm, entry.manifest.name, entry.manifest.version};
}

class TreeChecker {
 public:
  TreeChecker(Context& context, LockTree& tree, const Target& target, Report& report)
      : context_(context), gate_(context.gate), tree_(tree), target_(target), report_(report) {}

  CheckedTree Check(Omit omit) && {
    for (const std::string& path : SelectEntries(tree_, target_, omit)) CheckEntry(path);
    const PathSet orphans_by_lockfile = FindOrphans(tree_);
    std::vector<AdmittedRelease> admitted = LookUpWanted();

    // The registry's facts can rule out more: older lockfiles do not record libc.
    CheckedTree checked{.selected = SelectEntries(tree_, target_, omit)};
    for (const std::string& path : FindSwappedPackages(tree_, checked.selected)) {
      Flag(*tree_.Follow(path), Rule::kSource,
           fmt::format("the lockfile installs it as '{}', but nothing asks for that alias",
                       InstallPath::Parse(path)->name),
           kTamperHint);
    }
    CheckNothingIsUnmet(checked.selected);
    for (const std::string& path : FindOrphans(tree_)) {
      if (!orphans_by_lockfile.contains(path) || checked.selected.erase(path) == 0) continue;
      context_.progress.Note(fmt::format("Leaving out {}, which nothing depends on", path));
    }
    for (AdmittedRelease& each : admitted) {
      std::erase_if(each.paths, [&](auto& path) { return !checked.selected.contains(path); });
      if (each.paths.empty()) continue;
      CheckAgainstRegistry(each);
      if (!Blocks(report_.VerdictOf(each.release))) checked.admitted.push_back(std::move(each));
    }
    return checked;
  }

 private:
  void Flag(const LockEntry& entry, Rule rule, std::string message, std::string_view next_step) {
    report_.Add(SubjectOf(entry), {gate_.Raise(rule, std::move(message), std::string(next_step))});
  }

  void CheckNothingIsUnmet(const PathSet& selected) {
    constexpr std::size_t kMostShown = 5;
    std::vector<std::string> unmet = FindUnmetDependencies(tree_, selected);
    if (unmet.empty()) return;
    if (unmet.size() > kMostShown) {
      unmet[kMostShown] = fmt::format("and {} more", unmet.size() - kMostShown);
      unmet.resize(kMostShown + 1);
    }
    report_.Fail(Error(Code::kBadInput, "the lockfile is out of date: {}", Join(unmet, "; "))
                     .Hint("run `npm install --package-lock-only`"));
  }

  /// What the lockfile and local lists alone can show.
  void CheckEntry(const std::string& path) {
    const LockEntry& entry = tree_.entries.at(path);
    if (entry.kind == Kind::kForeign) return RefuseForeign(entry);
    if (entry.kind != Kind::kRegistry && entry.kind != Kind::kBundled) return;

    Result<PackageId> package = PackageId::Parse(Ecosystem::kNpm, entry.manifest.name);
    if (!package) return Flag(entry, Rule::kInvalidName, package.error().message(), kTamperHint);
    const Release release{*std::move(package), entry.manifest.version};
    report_.Add(release, gate_.JudgeListed(release));
    if (entry.kind == Kind::kBundled) return;

    if (!Version::Parse(release.version) || !IsAlphanumericOr(release.version, ".-+")) {
      return Flag(entry, Rule::kInvalidName, "the lockfile gives it no exact version", kTamperHint);
    }
    CheckPin(entry);
    wanted_[release].push_back(path);
  }

  void RefuseForeign(const LockEntry& entry) {
    const std::string message =
        fmt::format("it is {} ({:.300}), which no approved registry vouches for", entry.origin,
                    WithoutSecrets(entry.resolved));
    constexpr std::string_view kNextStep = "depend on a release from the approved registry instead";
    Flag(entry, Rule::kSource, message, kNextStep);
    if (!Blocks(context_.policy.VerdictOf(Rule::kSource))) {
      Flag(entry, Rule::kCouldNotCheck, "tidegate fetches from approved registries alone",
           kNextStep);
    }
  }

  void CheckPin(const LockEntry& entry) {
    const Manifest& manifest = entry.manifest;
    if (!entry.resolved.empty() &&
        !UrlNamesRelease(entry.resolved, manifest.name, manifest.version)) {
      Flag(entry, Rule::kSource,
           fmt::format("the lockfile's URL does not name this release: {:.300}",
                       WithoutSecrets(entry.resolved)),
           kTamperHint);
    }
    if (!Integrity::Parse(entry.integrity)) {
      Flag(entry, Rule::kIntegrity,
           entry.integrity.empty()
               ? "the lockfile gives it no hash"
               : "the lockfile's hash for it is malformed or of an unknown kind",
           "delete this entry from the lockfile and run `npm install --package-lock-only`, which "
           "writes it again with its hash");
    }
    if (!manifest.FitsPlatform(target_)) {
      Flag(entry, Rule::kCouldNotCheck,
           fmt::format("it is required, but does not run on {} {} with {}", target_.os, target_.cpu,
                       target_.libc),
           "make it an optional dependency, or remove it");
    }
  }

  /// Asks the registry about each release that nothing has denied.
  std::vector<AdmittedRelease> LookUpWanted() {
    std::vector<Release> releases;
    for (const auto& [release, paths] : wanted_) {
      if (report_.VerdictOf(release) < Verdict::kError) releases.push_back(release);
    }
    std::vector<std::optional<Result<ReleaseFacts>>> answers(releases.size());
    StepCounter counter(context_.progress, "Checking releases", releases.size());
    ParallelFor(releases.size(), kFetchThreads, [&](std::size_t i) {
      answers[i] = LookUpRelease(context_, releases[i]);
      counter.Tick();
    });

    std::vector<AdmittedRelease> found;
    for (std::size_t i = 0; i < releases.size(); ++i) {
      Result<ReleaseFacts>& facts = *answers[i];
      if (!facts) {
        report_.Add(releases[i], {gate_.Explain(facts.error())});
        continue;
      }
      for (const std::string& path : wanted_[releases[i]]) {
        Manifest& manifest = tree_.entries.at(path).manifest;
        manifest.dependencies = facts->manifest.dependencies;
        manifest.bundled = facts->manifest.bundled;
        if (manifest.libc.empty()) manifest.libc = facts->manifest.libc;
      }
      found.push_back({releases[i], *std::move(facts), {}, wanted_[releases[i]]});
    }
    return found;
  }

  void CheckAgainstRegistry(AdmittedRelease& each) {
    const std::optional<Integrity>& published = each.facts.integrity;
    for (const std::string& path : each.paths) {
      const LockEntry& entry = tree_.entries.at(path);
      const Integrity pinned = *Integrity::Parse(entry.integrity);
      if (published && pinned.Contradicts(*published)) {
        Flag(entry, Rule::kIntegrity,
             fmt::format("the lockfile pins {}, but the registry publishes {}", pinned.ToString(),
                         published->ToString()),
             kTamperHint);
      }
      each.pins.push_back({"the lockfile", pinned});
    }
    if (published) {
      each.pins.push_back({"the registry", *published});
    } else {
      report_.Add(
          each.release,
          {gate_.Raise(
              Rule::kNoRegistryHash,
              "the registry publishes no usable hash, so only the lockfile's was checked")});
    }
  }

  Context& context_;
  const Gate& gate_;
  LockTree& tree_;
  const Target& target_;
  Report& report_;
  std::map<Release, std::vector<std::string>> wanted_;
};

}  // namespace

CheckedTree CheckTree(Context& context, LockTree& tree, const Target& target, Omit omit,
                      Report& report) {
  return TreeChecker(context, tree, target, report).Check(omit);
}

void AddDependencyPaths(const LockTree& tree, Report& report) {
  if (report.verdict() == Verdict::kAllow) return;
  const auto predecessors = tree.Predecessors();
  std::set<Subject> explained;
  for (const auto& [path, from] : predecessors) {
    const Subject subject = SubjectOf(tree.entries.find(path)->second);
    if (report.VerdictOf(subject) == Verdict::kAllow) continue;
    std::vector<std::string> via;
    for (std::string_view step = from; !step.empty(); step = predecessors.at(step)) {
      const LockEntry& entry = tree.entries.find(step)->second;
      if (entry.kind == Kind::kProject) {
        via.emplace_back(step);
        break;
      }
      if (entry.kind != Kind::kLink)
        via.push_back(entry.manifest.name + "@" + entry.manifest.version);
    }
    std::ranges::reverse(via);
    ReportRow& row = report.Add(subject);
    if (explained.insert(subject).second || via.size() < row.via.size()) row.via = std::move(via);
  }
}

}  // namespace tidegate::npm
