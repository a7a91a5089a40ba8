#include "workflow/baseline.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "workflow/vet.h"

namespace tidegate {
namespace {

/// A vet, and then builds: archives, scripts, and the scripts that had to wait for those.
constexpr int kMostBaselineRounds = 10;

/// Goes from row to row, since a long path does not show all its steps.
std::set<Subject> BroughtInByDenied(const Report& report) {
  std::multimap<std::string, const Subject*> below;
  std::vector<const Subject*> pending;
  for (const auto& [subject, row] : report.rows()) {
    for (const std::string& step : row.via) below.emplace(step, &subject);
    if (row.verdict() == Verdict::kDeny) pending.push_back(&subject);
  }
  std::set<Subject> reached;
  while (!pending.empty()) {
    const Subject& above = *pending.back();
    pending.pop_back();
    const auto [first, last] = below.equal_range(above.name + "@" + above.version);
    for (auto each = first; each != last; ++each) {
      if (reached.insert(*each->second).second) pending.push_back(each->second);
    }
  }
  return reached;
}

/// The rows of `report` with only the findings that a baseline approves.
Report CoveredBy(const BaselineRequest& request, const Report& report) {
  const std::set<Subject> tainted = BroughtInByDenied(report);
  Report covered;
  for (const auto& [subject, row] : report.rows()) {
    if (row.verdict() > Verdict::kReview || tainted.contains(subject) ||
        std::ranges::any_of(row.findings, [](const Finding& finding) {
          return finding.rule == Rule::kAppearedLater;
        }))
      continue;
    for (const Finding& finding : row.findings) {
      if (finding.rule == Rule::kPinnedSource && !request.ruling.fetches_downloads) continue;
      if (finding.review &&
          (request.rules.empty() || std::ranges::count(request.rules, finding.rule) > 0))
        covered.Add(subject, {finding}).via = row.via;
    }
  }
  return covered;
}

/// Those of `covered` that are not in `seen`, which gains them.
std::set<ReviewKey> TakeNewKeys(const Report& covered, std::set<ReviewKey>& seen) {
  std::set<ReviewKey> keys;
  for (const auto& [subject, row] : covered.rows()) {
    for (const Finding& finding : row.findings) {
      if (finding.review && seen.insert(*finding.review).second) keys.insert(*finding.review);
    }
  }
  return keys;
}

}  // namespace

Result<Baseline> MakeBaseline(const std::function<Result<std::unique_ptr<Context>>()>& open_home,
                              const BaselineRequest& request,
                              const std::function<bool(const Report& covered)>& confirm) {
  const bool needs_build =
      request.rules.empty() || std::ranges::any_of(request.rules, [](Rule rule) {
        return rule != Rule::kUnfamiliar && rule != Rule::kLookalike;
      });
  Baseline baseline;
  std::set<ReviewKey> approved;
  for (int round = 0; round < kMostBaselineRounds; ++round) {
    // A context keeps the decisions that it was opened with.
    const std::unique_ptr<Context> context = TRY(open_home());
    const BuildRequest& build = request.build;
    const bool builds = round > 0 && needs_build;
    Report& report = baseline.remaining;
    report =
        builds ? Build(*context, build).report : Vet(*context, {build.source, false, build.omit});
    // With part of the tree unchecked, the baseline would be one of something else.
    if (round == 0 && (report.error() || report.Count(Verdict::kError) > 0)) break;

    const Report covered = CoveredBy(request, report);
    const std::set<ReviewKey> keys = TakeNewKeys(covered, approved);
    // A vet that raises nothing says nothing of what a build will.
    if (keys.empty() && needs_build && !builds) continue;
    if (keys.empty() || !confirm(covered)) break;
    std::ranges::move(TRY(ApplyRuling(*context, keys, request.ruling)),
                      std::back_inserter(baseline.approved));
  }
  return baseline;
}

}  // namespace tidegate
