#include <algorithm>
#include <array>
#include <random>

#include "resolver/pypi/resolve/memory_source.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// A few packages with random needs on each other and on "f", which does not exist.
class RandomUniverse {
 public:
  explicit RandomUniverse(unsigned seed) : random_(seed) {
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      for (std::size_t version = 2 + Below(3); version > 0; --version) {
        std::vector<std::string> needs(Below(4));
        for (std::string& need : needs) need = AnyNeed() + (Below(3) == 0 ? ";extra=='x'" : "");
        MemorySource::Entry& entry = source.Add(fmt::format("{} {}", name, version), needs);
        entry.is_allowed = Below(5) != 0;
        if (Below(15) == 0) entry.offer.obstacle = "has no wheel";
        if (Below(15) == 0) entry.needs.obstacle = "needs another Python";
      }
    }
    problem = Needing({AnyNeed(), AnyNeed()});
    if (Below(3) == 0) problem.constraints = ParsedRequirements({AnyNeed()});
    if (Below(3) == 0) problem.preferences.emplace(PypiName("a"), *pypi::Version::Parse("1"));
  }

  using Picks = std::map<std::string, pypi::Version>;

  /// Whether the picks meet every requirement and hold nothing else.
  bool IsSolution(const Picks& picks) const {
    const Walk walk = Follow(picks);
    return !walk.is_broken && !walk.unpicked && walk.reached.size() == picks.size();
  }

  bool CanBeCompleted(const Picks& picks) const {
    const Walk walk = Follow(picks);
    if (walk.is_broken || !walk.unpicked) return !walk.is_broken;
    if (!source.packages.contains(*walk.unpicked)) return false;
    return std::ranges::any_of(source.packages.at(*walk.unpicked), [&](const auto& release) {
      Picks more = picks;
      more.emplace(*walk.unpicked, release.first);
      return CanBeCompleted(more);
    });
  }

  MemorySource source;
  pypi::Problem problem;

 private:
  struct Walk {
    bool is_broken = false;
    std::optional<std::string> unpicked;
    /// With the extras that were followed; "" is the package itself.
    std::map<std::string, std::set<std::string>> reached;
  };

  std::size_t Below(std::size_t bound) { return random_() % bound; }

  std::string AnyNeed() {
    constexpr std::array kRanges = {"", "", ">=2", ">=3", "<2", "<3", "==1", "==2", "!=2", "!=3"};
    std::string need(1, Below(40) == 0 ? 'f' : "abcde"[Below(5)]);
    if (Below(4) == 0) need += "[x]";
    return need + kRanges[Below(kRanges.size())];
  }

  Walk Follow(const Picks& picks) const {
    Walk walk;
    for (const pypi::Requirement& need : problem.requirements) Follow(picks, need, walk);
    for (const pypi::Requirement& constraint : problem.constraints) {
      const auto pick = picks.find(constraint.package.name());
      walk.is_broken |= pick != picks.end() && !constraint.specifier.Includes(pick->second);
    }
    return walk;
  }

  void Follow(const Picks& picks, const pypi::Requirement& need, Walk& walk) const {
    const std::string& name = need.package.name();
    if (!picks.contains(name)) {
      walk.unpicked = name;
      return;
    }
    const MemorySource::Entry& entry = source.packages.at(name).at(picks.at(name));
    walk.is_broken |= !need.specifier.Includes(picks.at(name)) || !entry.offer.obstacle.empty() ||
                      !entry.needs.obstacle.empty();
    if (!walk.reached[name].insert(need.extras.empty() ? "" : "x").second) return;
    const pypi::MarkerEnvironment environment{.extras = {need.extras.begin(), need.extras.end()}};
    for (const pypi::Requirement& next : entry.needs.requirements) {
      if (next.marker.Holds(environment)) Follow(picks, next, walk);
    }
  }

  std::mt19937 random_;
};

TEST_CASE("PythonResolverFindsASolutionExactlyWhenBruteForceDoes") {
  constexpr unsigned kUniverses = 2000;
  unsigned solved = 0;
  for (unsigned seed = 0; seed < kUniverses; ++seed) {
    INFO("seed " << seed);
    RandomUniverse universe(seed);
    const pypi::Solution solution = Must(pypi::Resolve(universe.problem, universe.source));
    REQUIRE(universe.CanBeCompleted({}) == !solution.conflict);
    if (solution.conflict) continue;
    ++solved;
    RandomUniverse::Picks picks;
    for (const auto& [package, choice] : solution.choices) {
      picks.emplace(package.name(), choice.version);
    }
    REQUIRE(universe.IsSolution(picks));
  }
  CHECK(solved > kUniverses / 4);
  CHECK(solved < kUniverses * 3 / 4);
}

}  // namespace
}  // namespace tidegate::test
