#include "resolver/pypi/resolve/resolve.h"

#include <algorithm>
#include <deque>

#include "core/text.h"
#include "resolver/pypi/resolve/candidates.h"
#include "resolver/pypi/resolve/explanation.h"
#include "resolver/pypi/resolve/pubgrub.h"

namespace tidegate::pypi::resolving {
namespace {

/// One resolution: it asks the source, and tells PubGrub what it learns and what to try.
///
/// A package is listed only when its turn comes, and needs on it wait until then. Meanwhile other
/// packages are decided and their needs announced, so the source can fetch many listings at once.
///
/// An extra is a node with a single version, "asked for". Its needs bind while it is asked for and
/// its package is at the version that has them, so the two cannot drift apart.
class Search {
 public:
  Search(const Problem& problem, ReleaseSource& source)
      : problem_(problem), source_(source), applicable_(problem) {}

  Result<Solution> Run();

 private:
  struct Need {
    /// It binds while all of these hold.
    std::vector<Term> conditions;
    std::size_t fact;
  };

  struct Package {
    PackageId id;
    /// These two are set once it is listed.
    std::optional<Candidates> candidates;
    NodeId node = 0;
    std::map<std::string, NodeId> extras;
    /// What the project and other releases need of it.
    std::vector<Need> needed_by;
    /// By version.
    std::map<std::size_t, ReleaseNeeds> releases;
    /// The nodes and versions whose needs PubGrub knows.
    std::set<std::pair<NodeId, std::size_t>> expanded;
    /// Of the latest decision.
    std::optional<VersionSet> passed_over;
  };

  std::size_t NumberOf(const PackageId& id);
  NodeId AddNode(std::size_t number, std::size_t version_count);
  std::size_t AddFact(Fact fact);
  void AddNeed(Fact fact, std::vector<Term> conditions);
  void Enforce(std::size_t number, const Need& need);
  bool Binds(const Need& need) const;
  void Announce(const Requirement& requirement);
  void AnnounceOlder(const Package& package, std::size_t version);

  bool Reorder();
  bool IsOpen(const Package& package) const;
  Status Advance(std::size_t number);
  Status List(std::size_t number);
  Status TryVersion(std::size_t number);
  void ForbidUnusable(const Package& package, const VersionSet& versions);
  void Decide(Package& package, std::size_t version, const std::string& extra);

  Choice ChoiceOf(const Package& package, std::size_t version) const;
  Solution Solved() const;
  Solution Unsolvable() const;
  Error TooHard() const;

  const Problem& problem_;
  ReleaseSource& source_;
  Applicable applicable_;
  PubGrub solver_;
  DecisionOrder order_;
  /// Deques, because references to their members are held while they grow.
  std::deque<Package> packages_;
  std::deque<Fact> facts_;
  std::map<PackageId, std::size_t> numbers_;
  std::vector<std::size_t> number_of_node_;
  std::set<std::string> announced_;
};

/// Each decision costs more as rules are learned, so their number alone would not bound the time.
constexpr std::uint64_t kEffortPerDecision = 200;
/// Each time that so many releases of one package were read, the next ones are announced.
constexpr std::size_t kReleasesBetweenReadingAhead = 5;
constexpr std::size_t kMostReleasesAhead = 32;

std::size_t Search::NumberOf(const PackageId& id) {
  const auto [entry, is_new] = numbers_.try_emplace(id, packages_.size());
  if (is_new) {
    packages_.push_back({.id = id});
    order_.AddPackage();
  }
  return entry->second;
}

NodeId Search::AddNode(std::size_t number, std::size_t version_count) {
  number_of_node_.push_back(number);
  return solver_.AddNode(version_count);
}

std::size_t Search::AddFact(Fact fact) {
  facts_.push_back(std::move(fact));
  return facts_.size() - 1;
}

void Search::AddNeed(Fact fact, std::vector<Term> conditions) {
  const std::size_t number = NumberOf(fact.requirement->package);
  Package& package = packages_[number];
  const auto is_pin = [](const Requirement& r) { return r.specifier.ExactVersion().has_value(); };
  if (is_pin(*fact.requirement) ||
      std::ranges::any_of(applicable_.ConstraintsOn(package.id), is_pin)) {
    order_.NotePin(number);
  }
  package.needed_by.push_back({std::move(conditions), AddFact(std::move(fact))});
  if (package.candidates) Enforce(number, package.needed_by.back());
}

void Search::Enforce(std::size_t number, const Need& need) {
  Package& package = packages_[number];
  Fact& fact = facts_[need.fact];
  fact.target = &*package.candidates;
  const auto require = [&](NodeId node, const VersionSet& versions) {
    std::vector<Term> terms = need.conditions;
    terms.push_back({node, ~versions});
    solver_.Forbid(std::move(terms), need.fact);
  };
  package.candidates->NoteRequirement(fact.requirement->specifier);
  require(package.node, package.candidates->Matching(fact.requirement->specifier));
  for (const std::string& extra : fact.requirement->extras) {
    if (!package.extras.contains(extra)) package.extras[extra] = AddNode(number, 1);
    require(package.extras[extra], VersionSet::AnyVersion(1));
  }
}

bool Search::Binds(const Need& need) const {
  return std::ranges::all_of(need.conditions,
                             [&](const Term& term) { return solver_.Holds(term); });
}

void Search::Announce(const Requirement& requirement) {
  if (announced_.insert(requirement.ToString()).second) source_.Expect(requirement);
}

void Search::AnnounceOlder(const Package& package, std::size_t version) {
  const std::size_t read = package.releases.size();
  if (read == 0 || read % kReleasesBetweenReadingAhead != 0) return;
  const VersionSet eligible = package.candidates->Eligible(solver_.Possible(package.node));
  std::optional<std::size_t> next = version;
  for (std::size_t i = 0; i < std::min(read, kMostReleasesAhead); ++i) {
    next = eligible.First(*next + 1);
    if (!next) return;
    const std::string pin = "==" + package.candidates->VersionAt(*next).ToString();
    Announce({.package = package.id, .specifier = *SpecifierSet::Parse(pin)});
  }
}

/// Whether decisions may have been taken back.
bool Search::Reorder() {
  std::vector<std::size_t> moved;
  for (const Clash& clash : solver_.TakeClashes()) {
    const std::size_t affected = number_of_node_[clash.affected];
    std::set<std::size_t> culprits;
    for (const NodeId node : clash.involved) culprits.insert(number_of_node_[node]);
    culprits.erase(affected);
    std::ranges::copy(order_.NoteConflict(affected, culprits), std::back_inserter(moved));
  }
  for (const std::size_t number : moved) solver_.Undo(packages_[number].node);
  return !moved.empty();
}

bool Search::IsOpen(const Package& package) const {
  if (!package.candidates) {
    return std::ranges::any_of(package.needed_by, [&](const Need& need) { return Binds(need); });
  }
  if (!solver_.DecisionOf(package.node)) return solver_.AwaitsDecision(package.node);
  return std::ranges::any_of(
      package.extras, [&](const auto& extra) { return solver_.AwaitsDecision(extra.second); });
}

Status Search::Advance(std::size_t number) {
  Package& package = packages_[number];
  if (!package.candidates) return List(number);
  const std::optional<std::size_t> version = solver_.DecisionOf(package.node);
  if (!version) return TryVersion(number);
  const auto open = std::ranges::find_if(
      package.extras, [&](const auto& extra) { return solver_.AwaitsDecision(extra.second); });
  // uv ties an extra to its package with "==", which counts as a pin from then on.
  order_.NotePin(number);
  Decide(package, *version, open->first);
  return Ok();
}

Status Search::List(std::size_t number) {
  Package& package = packages_[number];
  Candidates& candidates =
      package.candidates.emplace(TRY(Candidates::List(package.id, problem_, source_)));
  package.node = AddNode(number, candidates.size());
  for (const Need& need : package.needed_by) Enforce(number, need);
  for (const Requirement& constraint : applicable_.ConstraintsOn(package.id)) {
    candidates.NoteRequirement(constraint.specifier);
    const VersionSet excluded =
        ~candidates.Matching(constraint.specifier) & VersionSet::AnyVersion(candidates.size());
    solver_.Forbid({{package.node, excluded}}, AddFact({.kind = Fact::Kind::kConstraint,
                                                        .requirement = constraint,
                                                        .target = &candidates}));
  }
  return Ok();
}

void Search::ForbidUnusable(const Package& package, const VersionSet& versions) {
  solver_.Forbid({{package.node, versions}}, AddFact({.kind = Fact::Kind::kObstacle,
                                                      .subject = &*package.candidates,
                                                      .versions = versions}));
}

Status Search::TryVersion(std::size_t number) {
  Package& package = packages_[number];
  Candidates& candidates = *package.candidates;
  std::optional<Candidates::Pick> pick =
      TRY(candidates.Choose(solver_.Possible(package.node), source_));
  if (!pick) {
    ForbidUnusable(package, solver_.Possible(package.node));
    return Ok();
  }
  const std::size_t version = pick->version;
  if (!package.releases.contains(version)) {
    AnnounceOlder(package, version);
    package.releases.emplace(version,
                             TRY(source_.NeedsOf(package.id, candidates.VersionAt(version))));
  }
  if (const std::string& obstacle = package.releases[version].obstacle; !obstacle.empty()) {
    candidates.SetObstacle(version, obstacle);
    return Ok();
  }
  package.passed_over = std::move(pick->passed_over);
  Decide(package, version, "");
  return Ok();
}

/// Decides the package's version or, if `extra` is not empty, that extra of the decided version.
void Search::Decide(Package& package, std::size_t version, const std::string& extra) {
  const NodeId node = extra.empty() ? package.node : package.extras[extra];
  std::vector<Requirement> requirements;
  if (package.expanded.emplace(node, version).second) {
    requirements = applicable_.OfRelease(package.releases[version], extra);
  }
  const VersionSet only = VersionSet::Only(package.candidates->size(), version);
  std::vector<Term> conditions = {{package.node, only}};
  if (!extra.empty()) conditions.push_back({node, VersionSet::AnyVersion(1)});
  for (const Requirement& requirement : requirements) {
    AddNeed({.subject = &*package.candidates,
             .versions = only,
             .extra = extra,
             .requirement = requirement},
            conditions);
  }
  if (!solver_.Decide(node, extra.empty() ? version : 0)) return;
  for (const Requirement& requirement : requirements) Announce(applicable_.Forecast(requirement));
}

Result<Solution> Search::Run() {
  for (const Requirement& requirement : applicable_.OfProject()) {
    Announce(applicable_.Forecast(requirement));
    AddNeed({.requirement = requirement}, {});
  }
  for (std::size_t decisions = 0; solver_.Propagate();) {
    if (Reorder()) continue;
    const std::optional<std::size_t> next =
        order_.FirstThat([&](std::size_t number) { return IsOpen(packages_[number]); });
    if (!next) return Solved();
    if (++decisions > problem_.most_decisions ||
        solver_.effort() > problem_.most_decisions * kEffortPerDecision) {
      return TooHard();
    }
    TRY(Advance(*next));
  }
  return Unsolvable();
}

Choice Search::ChoiceOf(const Package& package, std::size_t version) const {
  const Candidates& candidates = *package.candidates;
  // Packages that were decided later may rule out what the gate refused.
  VersionSet wanted = *package.passed_over;
  for (const Need& need : package.needed_by) {
    if (wanted.IsEmpty() || !Binds(need)) continue;
    wanted &= candidates.Matching(facts_[need.fact].requirement->specifier);
  }
  Choice choice{.version = candidates.VersionAt(version)};
  if (const auto newest = wanted.First()) choice.wanted = candidates.VersionAt(*newest);
  return choice;
}

Solution Search::Solved() const {
  Solution solution;
  for (const auto& [id, number] : numbers_) {
    const Package& package = packages_[number];
    const auto version = package.candidates ? solver_.DecisionOf(package.node) : std::nullopt;
    if (!version) continue;
    const Choice& choice = solution.choices.emplace(id, ChoiceOf(package, *version)).first->second;
    const ReleaseNeeds& needs = package.releases.at(*version);
    for (const auto& [extra, node] : package.extras) {
      if (!solver_.DecisionOf(node) || !needs.is_read || applicable_.HasExtra(needs, extra)) {
        continue;
      }
      solution.warnings.push_back(
          fmt::format("{} {} has no extra '{}'", id.name(), choice.version.ToString(), extra));
    }
  }
  return solution;
}

Solution Search::Unsolvable() const {
  std::vector<const Fact*> facts;
  for (const std::size_t fact : solver_.FactsOfFailure()) facts.push_back(&facts_[fact]);
  return {.conflict = Explain(facts)};
}

Error Search::TooHard() const {
  const Package& busiest = *std::ranges::max_element(
      packages_, {}, [](const Package& package) { return package.releases.size(); });
  return Error(Code::kBadInput, "no versions that fit were found within the work of {} decisions",
               problem_.most_decisions)
      .Hint(fmt::format("narrow the search with lower bounds, first on {}", busiest.id.name()));
}

}  // namespace

}  // namespace tidegate::pypi::resolving

namespace tidegate::pypi {

bool NamesPrerelease(const SpecifierSet& specifier) {
  const std::string clauses = specifier.ToString();
  return std::ranges::any_of(Words(clauses, ","), [](std::string_view clause) {
    const auto operand = Version::Parse(clause.substr(clause.find_first_not_of("<>=!~")));
    return operand && operand->IsPrerelease() && !clause.starts_with('!');
  });
}

Result<Solution> Resolve(const Problem& problem, ReleaseSource& source) {
  return resolving::Search(problem, source).Run();
}

}  // namespace tidegate::pypi
