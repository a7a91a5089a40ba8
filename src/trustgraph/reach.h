#pragma once

// Questions about a directed graph that may have cycles and be very deep. Nothing here recurses.

#include <cstddef>
#include <optional>
#include <vector>

namespace tidegate::trust {

using Nodes = std::vector<std::size_t>;
/// For each node, those that it points to.
using Edges = std::vector<Nodes>;

Edges Reversed(const Edges& edges);

/// For each of `starts`, how many nodes its members lead to, themselves included.
std::vector<std::size_t> CountReachable(const Edges& edges, const std::vector<Nodes>& starts);

/// For each node, the one root that leads to it. Nothing if none does, or several do.
std::vector<std::optional<std::size_t>> SoleRoots(const Edges& edges, const Nodes& roots);

}  // namespace tidegate::trust
