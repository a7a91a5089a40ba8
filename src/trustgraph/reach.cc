#include "trustgraph/reach.h"

#include <algorithm>
#include <bit>
#include <cstdint>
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

}  // namespace tidegate::trust
