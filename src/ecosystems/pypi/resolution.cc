#include "ecosystems/pypi/resolution.h"

#include <algorithm>

#include "core/parallel_fetch.h"
#include "core/text.h"
#include "ecosystems/pypi/file_choice.h"
#include "ecosystems/pypi/needs.h"

namespace tidegate::pypi {
namespace {

Error NoMatchingRelease(const PackageId& package) {
  return {Code::kNotFound, "the approved index has no matching release of {}", package.name()};
}

/// Why the project cannot have a requirement, whatever else it needs; nothing if it may.
std::vector<Finding> WhyUnobtainable(Work& work, const Requirement& requirement) {
  const Admission& admission = work.context.admission;
  std::vector<Finding> findings = RefusalOf(admission, requirement);
  if (!findings.empty()) return findings;
  const Result<std::vector<IndexRelease>>& releases = work.catalog.List(requirement.package);
  const auto matches = [&](const IndexRelease& each) {
    return requirement.specifier.Includes(each.version());
  };
  if (releases && std::ranges::any_of(*releases, matches)) return {};
  // A mistyped name should still get its suggestion.
  findings = admission.Clear(PinnedBy(requirement), !work.building.empty()).findings;
  findings.insert(
      findings.begin(),
      admission.Explain(releases ? NoMatchingRelease(requirement.package) : releases.error()));
  return findings;
}

Problem ProblemOf(const Work& work, const Roots& roots, const std::vector<Requirement>& constraints,
                  const Pins& pins) {
  Problem problem{.constraints = constraints,
                  .overrides = roots.overrides,
                  .first_party = roots.first_party,
                  .environment = MarkerEnvironment::Of(work.target)};
  const PackageManager& installer = work.installer;
  const bool is_own_choice = work.building.empty() && !work.limits.resolution.empty();
  const std::string& resolution = is_own_choice ? work.limits.resolution : installer.resolution;
  if (resolution == "lowest") problem.oldest = Problem::Oldest::kAll;
  if (resolution == "lowest-direct") problem.oldest = Problem::Oldest::kDirect;
  if (work.follows_named_prereleases) problem.prereleases = Problem::Prereleases::kNamed;
  if (installer.takes_prereleases || work.limits.takes_prereleases)
    problem.prereleases = Problem::Prereleases::kAll;
  for (Demand& demand : FollowRequirements({}, roots, work.target))
    problem.requirements.push_back(std::move(demand.requirement));
  for (const auto& [package, pin] : pins) {
    if (const auto version = Version::Parse(pin.version))
      problem.preferences.emplace(package, *version);
  }
  return problem;
}

/// Reports and leaves out the requirements that would only make the resolver fail.
Problem WithoutUnobtainable(Work& work, Problem problem) {
  const std::vector<Requirement> asked = std::exchange(problem.requirements, {});
  std::vector<std::vector<Finding>> reasons(asked.size());
  ParallelFetch(asked.size(), kFetchThreads,
                [&](std::size_t i) { reasons[i] = WhyUnobtainable(work, asked[i]); });
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (reasons[i].empty()) {
      problem.requirements.push_back(asked[i]);
    } else {
      work.report.Add(PinnedBy(asked[i]), reasons[i]).via = ViaBuilds(work);
    }
  }
  return problem;
}

void ReportConflict(Work& work, const Problem& problem, const Conflict& conflict) {
  const Admission& admission = work.context.admission;
  for (const PackageId& package : conflict.missing) {
    const Result<std::vector<IndexRelease>>& releases = work.catalog.List(package);
    if (!releases) work.report.Add(package, {admission.Explain(releases.error())});
  }
  for (const Requirement& requirement : problem.requirements) {
    const std::vector<Finding> findings =
        admission.Clear(PinnedBy(requirement), !work.building.empty()).findings;
    if (!findings.empty()) work.report.Add(PinnedBy(requirement), findings);
  }
  const std::string whose = work.building.empty()
                                ? "the Python requirements"
                                : "the build requirements of " + work.building.back();
  work.report.Fail(Error(Code::kUnavailable, "{} conflict: {}", whose,
                         Join(Words(conflict.explanation, "\n"), " "))
                       .Hint("loosen or remove one of these requirements"));
}

Result<Package> PackageOf(Work& work, GatedSource& source, const PackageId& id,
                          const Choice& choice) {
  Package package{TRY(source.LookUp(id, choice.version))};
  if (!choice.wanted) return package;
  VersionChoice policy(work.context.admission);
  policy.Offer(TRY(source.LookUp(id, *choice.wanted)).candidate);
  policy.Offer(package.indexed.candidate);
  work.report.Add(package.indexed.release(), policy.Explain());
  return package;
}

Result<PackageSet> Solve(Work& work, const Problem& problem, const Pins& pins,
                         const std::set<PackageId>& vouched_for) {
  GatedSource source(work, problem, pins, vouched_for);
  const Result<Solution> solution = Resolve(problem, source);
  PackageSet set;
  if (!solution) return source.has_reported_failure() ? Result<PackageSet>(set) : solution.error();
  if (solution->conflict) ReportConflict(work, problem, *solution->conflict);
  for (const std::string& warning : solution->warnings) work.report.Note(warning);
  for (const auto& [id, choice] : solution->choices)
    set.emplace(id, TRY(PackageOf(work, source, id, choice)));
  return set;
}

}  // namespace

PackageSet ResolveSet(Work& work, const Roots& roots, const std::vector<Requirement>& constraints,
                      const Pins& pins) {
  const Problem problem = WithoutUnobtainable(work, ProblemOf(work, roots, constraints, pins));
  std::set<PackageId> vouched_for;
  if (!work.building.empty()) {
    for (const Requirement& tool : problem.requirements) vouched_for.insert(tool.package);
  }
  while (true) {
    Result<PackageSet> set = Solve(work, problem, pins, vouched_for);
    if (!set) {
      work.report.Fail(std::move(set).error());
      return {};
    }
    const std::vector<Demand> unmet = Admit(work, *set, &roots);
    if (unmet.empty() || Blocks(work.report.verdict())) return *std::move(set);

    // The resolver had to go on without reading a release that a later one then vouched for.
    const std::size_t known = vouched_for.size();
    for (const auto& [id, package] : *set) {
      if (package.indexed.candidate.is_vouched_for) vouched_for.insert(id);
    }
    if (vouched_for.size() == known) {
      work.report.Fail(
          Error(Code::kUnavailable, "{} could not be met", unmet.front().requirement.ToString()));
      return *std::move(set);
    }
  }
}

}  // namespace tidegate::pypi
