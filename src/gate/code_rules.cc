// The gate's rules about what a release's code can do.

#include <algorithm>

#include "core/text.h"
#include "gate/gate.h"
#include "gate/settled.h"

namespace tidegate {
namespace {

std::string Quoted(const std::vector<CodeConcern>& concerns) {
  std::vector<std::string> lines;
  for (const CodeConcern& concern : concerns) {
    for (const auto& [path, line, text] : concern.places) {
      std::string quote = fmt::format("{:.200}:{}: {}", ReplaceAll(path, "\n", " "), line, text);
      if (std::ranges::count(lines, quote) == 0) lines.push_back(std::move(quote));
    }
  }
  return Join(lines, "\n");
}

}  // namespace

void Gate::CheckCode(const Candidate& candidate, const ContentFacts& facts,
                     Findings& findings) const {
  const Release& release = candidate.release;
  if (facts.concerns.empty() && facts.comparison_problem.empty()) return;
  if (policy_.first_party.Covers(release)) return;

  const auto raise = [&](Rule rule, CodeConcern::Weight weight, std::string next_step) {
    std::vector<CodeConcern> concerns = facts.concerns;
    std::erase_if(concerns, [&](const CodeConcern& each) { return each.weight != weight; });
    if (concerns.empty()) return;
    std::vector<std::string> deeds;
    std::ranges::transform(concerns, std::back_inserter(deeds), &CodeConcern::deed);
    // The hash says what the code is, so an approval outlasts a change in how it is described.
    Finding& finding = findings.emplace_back(Raise(
        release, candidate.integrity, rule,
        fmt::format("{} {}", release.version, FirstFew(deeds, "; it ")), std::move(next_step)));
    finding.output = Quoted(concerns);
    finding.is_about_code = true;
    if (rule == Rule::kSuspiciousCode && std::ranges::all_of(concerns, &CodeConcern::is_doubtful) &&
        HasStoodInTheOpen(candidate, now(), 2 * kSettledSeconds))
      finding = AsWarning(std::move(finding));
  };
  raise(Rule::kCodeSecrets, CodeConcern::Weight::kSecrets,
        "do not use this release, and report it to its registry");
  raise(Rule::kSuspiciousCode, CodeConcern::Weight::kSuspicious,
        "read the change with `tidegate inspect`, or choose another release");
  if (facts.comparison_problem.empty()) return;
  findings.push_back(
      AsWarning(Raise(release, candidate.integrity, Rule::kSuspiciousCode,
                      "its code could not be compared with " + facts.comparison_problem,
                      "try again once the registry serves that release", "uncompared")));
}

}  // namespace tidegate
