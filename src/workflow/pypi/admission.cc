#include "workflow/pypi/admission.h"

#include <algorithm>

#include "core/parallel.h"
#include "gate/vouching.h"
#include "workflow/mirror/vouchers.h"
#include "workflow/pypi/needs.h"

namespace tidegate::pypi {
namespace {

class Admission {
 public:
  Admission(Work& work, PackageSet& set, const Roots* roots)
      : work_(work), set_(set), roots_(roots) {}

  std::vector<Demand> Run() && {
    // Reading one release can vouch for another, which may then be read.
    while (ReadWhatIsAllowed()) {
    }
    const std::vector<Demand> demands = Follow();
    std::vector<Dependant> packages = AsDependants(demands);
    JudgeTogether(work_.context.gate, packages, work_.report);
    mirror::RememberVouches(work_.context, packages, work_.report);
    for (Dependant& judged : packages) {
      set_.at(judged.candidate.release.package).indexed.candidate.is_vouched_for =
          judged.candidate.is_vouched_for;
    }

    std::vector<Demand> unmet;
    std::set<PackageId> explained;
    for (const Demand& demand : demands) {
      const Requirement& requirement = demand.requirement;
      const auto found = set_.find(requirement.package);
      if (found != set_.end() && requirement.url.empty()) {
        const IndexedRelease& indexed = found->second.indexed;
        if (explained.insert(requirement.package).second)
          ExplainPresence(indexed.release(), demand);
        if (requirement.specifier.Includes(indexed.listed->version())) continue;
      }
      if (const auto refusal = RefusalOf(work_.context.gate, requirement); !refusal.empty()) {
        work_.report.Add(PinnedBy(requirement), refusal).via = ViaBuilds(work_, demand.via);
      } else {
        unmet.push_back(demand);
      }
    }
    return unmet;
  }

 private:
  std::vector<Demand> Follow() const {
    if (roots_) return FollowRequirements(set_, *roots_, work_.target);
    Roots all;
    for (const auto& [id, package] : set_) all.requirements.push_back({id});
    return FollowRequirements(set_, all, work_.target);
  }

  std::vector<Dependant> AsDependants(const std::vector<Demand>& demands) const {
    std::map<PackageId, bool> is_root;
    for (const Demand& demand : demands)
      is_root.emplace(demand.requirement.package, demand.via.empty());
    std::vector<Dependant> packages;
    for (const auto& [id, package] : set_) {
      Dependant& dependant = packages.emplace_back(Dependant{package.indexed.candidate});
      // Otherwise a lockfile could plant a popular package only to have it vouch for another.
      if (!is_root.contains(id)) continue;
      dependant.is_vouched_for_outside = is_root.at(id) && !work_.building.empty();
      // Flat lockfiles do not say which extras were asked for, so all of them count.
      for (const Requirement& requirement : package.needs.requirements) {
        if (requirement.url.empty() && requirement.package != id)
          dependant.dependencies.push_back(requirement.package);
      }
    }
    return packages;
  }

  /// Returns whether anything was read.
  bool ReadWhatIsAllowed() {
    std::vector<Dependant> packages = AsDependants(Follow());
    Report trial;
    JudgeTogether(work_.context.gate, packages, trial);
    std::vector<Package*> readable;
    for (auto& [id, package] : set_) {
      const Verdict verdict = trial.VerdictOf(package.indexed.release());
      if (package.needs.is_read || !MayReadNeeds(package.indexed, verdict)) continue;
      if (tried_.emplace(id, Blocks(verdict)).second) readable.push_back(&package);
    }
    StepCounter counter(work_.context.progress, "Reading Python metadata", readable.size());
    ParallelFor(readable.size(), kFetchThreads, [&](std::size_t i) {
      ReadNeeds(work_, readable[i]->indexed);
      counter.Tick();
    });
    for (Package* package : readable) Read(*package, trial.VerdictOf(package->indexed.release()));
    return !readable.empty();
  }

  void Read(Package& package, Verdict verdict) {
    Result<ReleaseNeeds> needs = ReadOrBuildNeeds(work_, package.indexed, verdict);
    if (needs && !needs->obstacle.empty()) {
      needs = Error(Code::kUnavailable, "it {}", needs->obstacle).Hint("pin another version");
    }
    if (needs) {
      package.needs = *std::move(needs);
    } else {
      work_.report.Add(package.indexed.release(),
                       {work_.context.gate.Explain(std::move(needs).error())});
    }
  }

  void ExplainPresence(const Release& release, const Demand& demand) {
    ReportRow& row = work_.report.Add(release);
    if (!row.findings.empty()) row.via = ViaBuilds(work_, demand.via);
  }

  Work& work_;
  PackageSet& set_;
  const Roots* roots_;
  /// With whether it was blocked at the time, as more of it can be read once it is not.
  std::set<std::pair<PackageId, bool>> tried_;
};

}  // namespace

std::vector<Demand> Admit(Work& work, PackageSet& set, const Roots* roots) {
  return Admission(work, set, roots).Run();
}

Release PinnedBy(const Requirement& requirement) {
  return {requirement.package, requirement.specifier.ExactVersion().value_or("")};
}

std::vector<Finding> RefusalOf(const Gate& gate, const Requirement& requirement) {
  if (!requirement.url.empty())
    return gate.JudgeForeign(requirement.package, "a URL dependency", requirement.url);
  std::vector<Finding> findings = gate.Judge({.release = PinnedBy(requirement)});
  if (WorstOf(findings) < Verdict::kError) findings.clear();
  return findings;
}

std::vector<std::string> ViaBuilds(const Work& work, const std::vector<std::string>& via) {
  std::vector<std::string> path;
  path.reserve(work.building.size() + via.size());
  for (const std::string& source : work.building) path.push_back("the build of " + source);
  path.insert(path.end(), via.begin(), via.end());
  return path;
}

}  // namespace tidegate::pypi
