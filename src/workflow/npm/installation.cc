#include "workflow/npm/installation.h"

#include "core/npm/traits.h"
#include "core/parallel.h"
#include "core/tree_path.h"
#include "verifier/gunzip.h"
#include "verifier/surveying.h"
#include "workflow/npm/registry_access.h"
#include "workflow/verification/archive_check.h"
#include "workflow/verification/carried.h"

namespace tidegate::npm {
namespace {

struct Fetched {
  UnpackedPackage package;
  std::string integrity;
  std::vector<std::string> warnings;
  Survey survey;
};

Result<Fetched> Fetch(Context& context, const AdmittedRelease& admitted, Inflater& inflater) {
  const VerifiedArchive bytes =
      TRY(FetchArchive(context, admitted.release, admitted.facts, admitted.pins));
  const CoreSlot slot;
  const PackageArchive archive = TRY(PackageArchive::Inspect(bytes, admitted.release, inflater));
  // Not the registry's hash, which may be stronger on one mirror than on another.
  return Fetched{UnpackedPackage(archive), admitted.pins.front().integrity.ToString(),
                 archive.warnings(), SurveyOf(archive)};
}

std::vector<std::optional<Result<Fetched>>> FetchAll(Context& context, const CheckedTree& checked,
                                                     Inflater& inflater) {
  std::vector<std::optional<Result<Fetched>>> results(checked.admitted.size());
  StepCounter counter(context.progress, "Fetching and verifying", results.size());
  ParallelFor(results.size(), kFetchThreads, [&](std::size_t i) {
    results[i] = Fetch(context, checked.admitted[i], inflater);
    counter.Tick();
  });
  return results;
}

/// The packages that an archive carries, by their path inside it.
std::map<std::string, Release> ReportCarried(const Gate& gate, const Release& carrier,
                                             const UnpackedPackage& package, Report& report) {
  const CarriedReleases all = CarriedAmong(package.packages);
  JudgeCarried(gate, carrier, all, report);
  std::map<std::string, Release> carried;
  for (const auto& [path, release] : all) carried.insert_or_assign(path, release);
  for (const auto& [path, release] : carried) report.Add(release);
  return carried;
}

class Installer {
 public:
  Installer(const Gate& gate, const LockTree& tree, Report& report)
      : gate_(gate), tree_(tree), report_(report) {}

  void Accept(const AdmittedRelease& admitted, Result<Fetched> result) {
    if (!result) {
      report_.Add(admitted.release, {gate_.Explain(result.error())});
      return;
    }
    for (const std::string& warning : result->warnings) {
      report_.Add(admitted.release,
                  {gate_.Raise(admitted.release, result->integrity, Rule::kDroppedEntry, warning)});
    }
    const auto carried = ReportCarried(gate_, admitted.release, result->package, report_);
    const auto add = [&](const std::string& path, UnpackedPackage package) {
      pending_.emplace(path,
                       Pending{std::move(package), {admitted.release, result->integrity}, carried});
    };
    for (std::size_t i = 1; i < admitted.paths.size(); ++i) add(admitted.paths[i], result->package);
    add(admitted.paths.front(), std::move(result->package));
  }

  /// In sorted order, which puts parents first.
  Installation LayOut(const PathSet& selected) && {
    for (const std::string& path : selected) {
      const LockEntry& entry = tree_.entries.at(path);
      if (const auto pending = pending_.find(path); pending != pending_.end()) {
        Place(path, std::move(pending->second));
      } else if (entry.kind == LockEntry::Kind::kLink) {
        const auto target = tree_.entries.find(entry.resolved);
        installation_.modules.Link(
            path, entry.resolved,
            target == tree_.entries.end() ? Manifest() : target->second.manifest);
      } else if (entry.kind == LockEntry::Kind::kBundled) {
        CheckArrived(path, entry);
      }
    }
    return std::move(installation_);
  }

 private:
  struct Pending {
    UnpackedPackage package;
    ImagePackage listing;
    std::map<std::string, Release> carried;
  };

  void Place(const std::string& path, Pending pending) {
    const bool carries_unlisted =
        !RecordsBundles(tree_.format) && !tree_.entries.at(path).manifest.bundled.empty();
    installation_.modules.Place(path, std::move(pending.package), [&](const std::string& inner) {
      const auto entry = tree_.entries.find(inner);
      return entry == tree_.entries.end() ? carries_unlisted
                                          : entry->second.kind == LockEntry::Kind::kBundled;
    });
    installation_.packages.insert_or_assign(path, std::move(pending.listing));
    for (const auto& [inner, release] : pending.carried) {
      installation_.packages.insert_or_assign(JoinPath(path, inner), ImagePackage{release});
    }
  }

  void CheckArrived(const std::string& path, const LockEntry& entry) {
    if (installation_.packages.contains(path) || Blocks(report_.verdict())) return;
    const Subject subject(kEcosystem, entry.manifest.name, entry.manifest.version);
    report_.Add(subject,
                {gate_.Raise(subject, "", Rule::kDroppedEntry,
                             "the lockfile says that it is bundled, but no archive carries it")});
  }

  const Gate& gate_;
  const LockTree& tree_;
  Report& report_;
  std::map<std::string, Pending> pending_;
  Installation installation_;
};

}  // namespace

Installation Install(Context& context, const LockTree& tree, const CheckedTree& checked,
                     Spool& spool, Report& report) {
  Installer installer(context.gate, tree, report);
  Inflater inflater(context.store, spool);
  auto results = FetchAll(context, checked, inflater);
  Surveys surveys;
  for (std::size_t i = 0; i < results.size(); ++i) {
    Result<Fetched>& fetched = *results[i];
    if (fetched) surveys[SurveyKeyInTree(checked.admitted[i])] = std::move(fetched->survey);
  }
  JudgeNpmArchives(context, checked, surveys, report);
  if (const Status saved = SaveSurveys(context.store, surveys); !saved) report.Fail(saved.error());
  for (std::size_t i = 0; i < results.size(); ++i) {
    installer.Accept(checked.admitted[i], *std::move(results[i]));
  }
  Installation installation = std::move(installer).LayOut(checked.selected);
  for (const AdmittedRelease& admitted : checked.admitted) {
    if (const auto survey = surveys.find(SurveyKeyInTree(admitted)); survey != surveys.end())
      installation.surveys.emplace(admitted.release, std::move(survey->second));
  }
  return installation;
}

}  // namespace tidegate::npm
