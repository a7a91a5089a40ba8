#include "resolver/pypi/resolve/explanation.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/text.h"

namespace tidegate::pypi::resolving {
namespace {

constexpr std::size_t kMostSteps = 20;
/// Of ranges in a step, of steps about one pair of packages, and of names in the conclusion.
constexpr std::size_t kMostAlike = 4;

std::string Shortened(std::string_view text) {
  return fmt::format("{:.200}", text);
}

/// Such as ">=1.2,<=1.9". The ends of the list need no bound.
std::string RunText(const Candidates& package, std::size_t newest, std::size_t oldest) {
  const std::string high = Shortened(package.VersionAt(newest).ToString());
  const std::string low = Shortened(package.VersionAt(oldest).ToString());
  if (newest == oldest) return "==" + high;
  if (newest == 0) return ">=" + low;
  return oldest + 1 == package.size() ? "<=" + high : fmt::format(">={},<={}", low, high);
}

std::string VersionsText(const Candidates& package, const VersionSet& versions,
                         const std::string& extra = "") {
  const std::string name = package.package().name() + (extra.empty() ? "" : "[" + extra + "]");
  std::vector<std::string> runs;
  std::size_t count = 0;
  std::size_t oldest = 0;
  for (auto newest = versions.First(); newest; newest = versions.First(oldest + 1)) {
    oldest = *newest;
    while (oldest + 1 < package.size() && versions.Has(oldest + 1)) ++oldest;
    count += oldest + 1 - *newest;
    runs.push_back(name + RunText(package, *newest, oldest));
  }
  if (count > 1 && count == package.size()) return "every version of " + name;
  if (runs.size() > kMostAlike) {
    return fmt::format("each of {} versions of {} from {:.200} to {:.200}", count, name,
                       package.VersionAt(oldest).ToString(),
                       package.VersionAt(*versions.First()).ToString());
  }
  std::ranges::reverse(runs);
  return Join(runs, " or ");
}

VersionSet Asked(const Fact& fact) {
  return fact.target->Matching(fact.requirement->specifier);
}

/// Says so if the requirement cannot be met even alone.
std::string RequirementText(const Fact& fact) {
  const Candidates& target = *fact.target;
  std::string text = Shortened(fact.requirement->ToString());
  if (!Asked(fact).IsEmpty()) return text;
  if (!target.exists()) return text + ", but there is no such package";
  if (target.size() == 0) return text + ", but it has no releases";
  return fmt::format("{}, but no version matches (the newest is {:.200})", text,
                     target.VersionAt(0).ToString());
}

/// Versions of one package, gathered by what is said of them. The oldest come first.
class Sayings {
 public:
  void Add(const std::string& saying, const VersionSet& versions) {
    by_saying_.try_emplace(saying, versions).first->second |= versions;
  }
  std::size_t size() const { return by_saying_.size(); }

  std::vector<std::string> Steps(const Candidates& subject, const std::string& extra) const {
    std::multimap<std::size_t, std::string, std::greater<>> by_age;
    for (const auto& [saying, versions] : by_saying_) {
      by_age.emplace(*versions.First(), VersionsText(subject, versions, extra) + " " + saying);
    }
    std::vector<std::string> steps;
    for (auto& [position, step] : by_age) steps.push_back(std::move(step));
    return steps;
  }

 private:
  std::map<std::string, VersionSet> by_saying_;
};

using Facts = std::vector<const Fact*>;

std::vector<std::string> ObstacleSteps(const Facts& facts) {
  const Candidates& subject = *facts.front()->subject;
  Sayings sayings;
  for (const Fact* fact : facts) {
    for (auto at = fact->versions->First(); at; at = fact->versions->First(*at + 1)) {
      sayings.Add(Shortened(subject.ObstacleAt(*at)), VersionSet::Only(subject.size(), *at));
    }
  }
  return sayings.Steps(subject, "");
}

/// For what versions of one package need of one other.
std::vector<std::string> NeedSteps(const Facts& facts) {
  const Fact& first = *facts.front();
  Sayings sayings;
  VersionSet versions = *first.versions;
  VersionSet asked = Asked(first);
  for (const Fact* fact : facts) {
    sayings.Add("needs " + RequirementText(*fact), *fact->versions);
    versions |= *fact->versions;
    asked |= Asked(*fact);
  }
  if (sayings.size() <= kMostAlike) return sayings.Steps(*first.subject, first.extra);
  // Packages that are released in step pin each other anew in every version.
  const std::string who = VersionsText(*first.subject, versions, first.extra);
  if (asked.IsEmpty()) {
    return {fmt::format("{} needs what is not listed, such as {}", who, RequirementText(first))};
  }
  const std::size_t newest = *asked.First();
  std::size_t oldest = newest;
  while (const auto older = asked.First(oldest + 1)) oldest = *older;
  return {fmt::format("{} needs a version within {}{}", who, first.target->package().name(),
                      RunText(*first.target, newest, oldest))};
}

std::vector<std::string> StepsOf(const Facts& facts) {
  const Fact& first = *facts.front();
  if (first.kind == Fact::Kind::kObstacle) return ObstacleSteps(facts);
  if (first.subject) return NeedSteps(facts);
  const std::string_view verb = first.kind == Fact::Kind::kNeed ? "needs" : "has the constraint";
  std::vector<std::string> steps;
  for (const Fact* fact : facts) {
    steps.push_back(fmt::format("the project {} {}", verb, RequirementText(*fact)));
  }
  return steps;
}

/// Facts that can be told together, ordered so that a package is needed before it is spoken of.
std::vector<Facts> Grouped(const Facts& facts) {
  std::map<std::tuple<Fact::Kind, const Candidates*, std::string, const Candidates*>, std::size_t>
      numbers;
  std::map<const Candidates*, std::vector<Facts>> by_subject;
  for (const Fact* fact : facts) {
    std::vector<Facts>& groups = by_subject[fact->subject];
    const auto [number, is_new] =
        numbers.try_emplace({fact->kind, fact->subject, fact->extra, fact->target}, groups.size());
    if (is_new) groups.emplace_back();
    groups[number->second].push_back(fact);
  }
  std::vector<Facts> ordered;
  const auto take = [&](const Candidates* subject) {
    if (auto groups = by_subject.extract(subject)) {
      ordered.insert(ordered.end(), groups.mapped().begin(), groups.mapped().end());
    }
  };
  take(nullptr);
  // `ordered` grows meanwhile.
  for (std::size_t done = 0; done != ordered.size();) take(ordered[done++].front()->target);
  return ordered;
}

std::string Conclusion(const Facts& facts) {
  std::vector<std::string> asked;
  for (const Fact* fact : facts) {
    if (fact->kind != Fact::Kind::kNeed || fact->subject != nullptr) continue;
    asked.push_back(Shortened(fact->requirement->ToString()));
  }
  if (asked.size() == 1) return fmt::format("so {} cannot be installed", asked.front());
  if (asked.size() > kMostAlike) {
    return fmt::format("so these {} requirements cannot be met together", asked.size());
  }
  const std::string last = std::move(asked.back());
  asked.pop_back();
  return fmt::format("so {} and {} cannot be installed together", Join(asked, ", "), last);
}

}  // namespace

Conflict Explain(const std::vector<const Fact*>& facts) {
  std::vector<std::string> steps;
  for (const Facts& group : Grouped(facts)) {
    for (std::string& step : StepsOf(group)) steps.push_back(std::move(step));
  }
  if (steps.size() > kMostSteps) {
    // The first steps say what the project can change, and the last where the trouble is.
    const std::string gap = fmt::format("({} more steps)", steps.size() - kMostSteps + 1);
    *steps.erase(steps.begin() + kMostSteps / 2, steps.end() - kMostSteps / 2) = gap;
  }
  steps.push_back(Conclusion(facts));

  std::set<PackageId> missing;
  for (const Fact* fact : facts) {
    if (fact->target != nullptr && Asked(*fact).IsEmpty()) missing.insert(fact->target->package());
  }
  return {Join(steps, "\n"), {missing.begin(), missing.end()}};
}

}  // namespace tidegate::pypi::resolving
