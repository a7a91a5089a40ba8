#include "trustgraph/analysis.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>

namespace tidegate::trust {
namespace {

/// Appends the unseen nodes that `start` leads to, each after those that it was first to reach.
void AppendInPostOrder(const Edges& edges, std::size_t start, std::vector<bool>& seen,
                       Nodes& order) {
  if (seen[start]) return;
  seen[start] = true;
  std::vector<std::pair<std::size_t, std::size_t>> stack = {{start, 0}};
  while (!stack.empty()) {
    auto& [node, next] = stack.back();
    if (next == edges[node].size()) {
      order.push_back(node);
      stack.pop_back();
    } else if (const std::size_t child = edges[node][next++]; !seen[child]) {
      seen[child] = true;
      stack.emplace_back(child, 0);
    }
  }
}

/// The graph with each cycle drawn together into one group. Edges lead only to later groups.
struct Condensed {
  /// By Kosaraju's algorithm.
  explicit Condensed(const Edges& original) : group_of(original.size()) {
    Nodes order;
    std::vector<bool> seen(original.size());
    for (std::size_t node = 0; node < original.size(); ++node)
      AppendInPostOrder(original, node, seen, order);

    const Edges reversed = Reversed(original);
    seen.assign(original.size(), false);
    std::ranges::reverse(order);
    for (const std::size_t node : order) {
      Nodes members;
      AppendInPostOrder(reversed, node, seen, members);
      for (const std::size_t member : members) group_of[member] = sizes.size();
      if (!members.empty()) sizes.push_back(members.size());
    }
    edges.resize(sizes.size());
    for (std::size_t node = 0; node < original.size(); ++node) {
      for (const std::size_t child : original[node]) {
        if (group_of[child] != group_of[node]) edges[group_of[node]].push_back(group_of[child]);
      }
    }
  }

  Nodes group_of;
  std::vector<std::size_t> sizes;
  Edges edges;
};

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

Edges Reversed(const Edges& edges) {
  Edges reversed(edges.size());
  for (std::size_t node = 0; node < edges.size(); ++node) {
    for (const std::size_t child : edges[node]) reversed[child].push_back(node);
  }
  return reversed;
}

std::vector<std::size_t> CountReachable(const Edges& edges, const std::vector<Nodes>& starts) {
  // One pass over the groups answers for as many starts as a word has bits.
  constexpr std::size_t kBatch = 64;
  const Condensed groups(edges);
  std::vector<std::size_t> counts(starts.size());
  for (std::size_t first = 0; first < starts.size(); first += kBatch) {
    std::vector<std::uint64_t> reached_by(groups.sizes.size());
    for (std::size_t i = first; i < std::min(first + kBatch, starts.size()); ++i) {
      for (const std::size_t node : starts[i])
        reached_by[groups.group_of[node]] |= std::uint64_t{1} << (i - first);
    }
    for (std::size_t group = 0; group < reached_by.size(); ++group) {
      std::uint64_t bits = reached_by[group];
      if (bits == 0) continue;
      for (const std::size_t child : groups.edges[group]) reached_by[child] |= bits;
      for (; bits != 0; bits &= bits - 1)
        counts[first + std::countr_zero(bits)] += groups.sizes[group];
    }
  }
  return counts;
}

std::vector<std::optional<std::size_t>> SoleRoots(const Edges& edges, const Nodes& roots) {
  // A node is entered at most twice: once for its first root, and once to say that it is shared.
  std::vector<std::optional<std::size_t>> sole(edges.size());
  std::vector<bool> is_shared(edges.size());
  for (const std::size_t root : roots) {
    for (Nodes pending = {root}; !pending.empty();) {
      const std::size_t node = pending.back();
      pending.pop_back();
      if (is_shared[node] || sole[node] == root) continue;
      is_shared[node] = sole[node].has_value();
      sole[node] = is_shared[node] ? std::nullopt : std::optional(root);
      pending.insert(pending.end(), edges[node].begin(), edges[node].end());
    }
  }
  return sole;
}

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
