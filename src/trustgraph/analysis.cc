#include "trustgraph/analysis.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tidegate::trust {
namespace {

Summary Summarise(const Graph& graph, std::size_t people) {
  Summary summary;
  const auto tally = [](std::size_t& count, bool holds) { count += holds ? 1 : 0; };
  for (const Package& package : graph.packages) {
    tally(summary.with_findings, !package.findings.empty());
    tally(summary.blocked, Blocks(package.verdict()));
    ++(package.is_runtime ? summary.runtime_packages : summary.packages);
    if (package.is_runtime) continue;
    tally(summary.direct, package.is_direct);
    tally(summary.with_unknown_people, package.people.source == People::Source::kUnknown);
    tally(summary.with_declared_people, package.people.source == People::Source::kArchive);
    tally(summary.with_scripts, !package.scripts.empty());
    tally(summary.with_binaries, !package.binaries.empty());
    tally(summary.not_examined, !package.is_examined);
  }
  if (people > 0) summary.people = people;
  return summary;
}

std::vector<Person> RankPeople(const Graph& graph, const Edges& edges) {
  // Anyone can write a name into an archive, so it never passes for the account of that name.
  std::map<std::pair<std::string, People::Source>, Nodes> holdings;
  for (std::size_t i = 0; i < graph.packages.size(); ++i) {
    const People& people = graph.packages[i].people;
    for (const std::string& name : people.Names()) holdings[{name, people.source}].push_back(i);
  }
  std::vector<Nodes> starts;
  starts.reserve(holdings.size());
  for (const auto& [person, packages] : holdings) starts.push_back(packages);
  const std::vector<std::size_t> reaches = CountReachable(Reversed(edges), starts);

  std::vector<Person> ranked;
  ranked.reserve(holdings.size());
  for (auto& [person, packages] : holdings)
    ranked.push_back({person.first, person.second, std::move(packages), reaches[ranked.size()]});
  std::ranges::stable_sort(ranked, std::greater(), [](const Person& person) {
    return std::pair(person.reach, person.packages.size());
  });
  return ranked;
}

std::vector<Share> RankDirect(const Graph& graph, const Edges& edges,
                              const std::vector<Person>& people) {
  Nodes roots;
  std::vector<Nodes> starts;
  for (std::size_t i = 0; i < graph.packages.size(); ++i) {
    if (!graph.packages[i].is_direct) continue;
    roots.push_back(i);
    starts.push_back({i});
  }
  const std::vector<std::size_t> totals = CountReachable(edges, starts);
  std::map<std::size_t, Share> shares;
  for (std::size_t i = 0; i < roots.size(); ++i) shares[roots[i]] = {roots[i], totals[i]};

  const std::vector<std::optional<std::size_t>> sole = SoleRoots(edges, roots);
  for (std::size_t i = 0; i < sole.size(); ++i) {
    const std::optional<std::size_t> root = sole[i];
    if (!root) continue;
    Share& share = shares.at(*root);
    share.alone.push_back(i);
    if (graph.packages[i].people.source == People::Source::kUnknown)
      ++share.alone_with_unknown_people;
  }
  for (const Person& person : people) {
    const std::optional<std::size_t> root = sole[person.packages.front()];
    if (root &&
        std::ranges::all_of(person.packages, [&](std::size_t i) { return sole[i] == root; }))
      ++shares.at(*root).people_alone;
  }

  std::vector<Share> ranked;
  ranked.reserve(shares.size());
  for (auto& [root, share] : shares) ranked.push_back(std::move(share));
  std::ranges::stable_sort(ranked, std::greater(), [](const Share& share) {
    return std::pair(share.alone.size(), share.total);
  });
  return ranked;
}

}  // namespace

Analysis Analysis::Of(const Graph& graph) {
  Edges edges;
  edges.reserve(graph.packages.size());
  for (const Package& package : graph.packages) edges.push_back(package.dependencies);
  Analysis analysis{.people = RankPeople(graph, edges)};
  analysis.summary = Summarise(graph, analysis.people.size());
  analysis.direct = RankDirect(graph, edges, analysis.people);
  return analysis;
}

}  // namespace tidegate::trust
