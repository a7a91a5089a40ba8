#pragma once

// Questions about a directed graph that may have cycles and be very deep. Nothing here recurses.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "trustgraph/graph.h"

namespace tidegate::trust {

using Nodes = std::vector<std::size_t>;
/// For each node, those that it points to.
using Edges = std::vector<Nodes>;

Edges Reversed(const Edges& edges);

/// For each of `starts`, how many nodes its members lead to, themselves included.
std::vector<std::size_t> CountReachable(const Edges& edges, const std::vector<Nodes>& starts);

/// For each node, the one root that leads to it. Nothing if none does, or several do.
std::vector<std::optional<std::size_t>> SoleRoots(const Edges& edges, const Nodes& roots);

struct Person {
  std::string name;
  People::Source source;
  /// Those that they can change.
  Nodes packages;
  /// How many packages they can change, or depend on one that they can.
  std::size_t reach = 0;
};

/// What one direct dependency brings in.
struct Share {
  std::size_t package = 0;
  /// Itself and all that it leads to.
  std::size_t total = 0;
  /// What would go with it. That includes itself, unless something else needs it too.
  Nodes alone;
  /// How many people would no longer be trusted, of those who are known.
  std::size_t people_alone = 0;
  std::size_t alone_with_unknown_people = 0;
};

/// The runtime counts only towards `runtime_packages`, `with_findings` and `blocked`.
struct Summary {
  std::size_t packages = 0;
  std::size_t direct = 0;
  std::size_t runtime_packages = 0;
  /// Nothing if no package's people are known.
  std::optional<std::size_t> people;
  std::size_t with_unknown_people = 0;
  std::size_t with_declared_people = 0;
  std::size_t with_scripts = 0;
  std::size_t with_binaries = 0;
  std::size_t with_findings = 0;
  std::size_t blocked = 0;
  std::size_t not_examined = 0;
};

struct Analysis {
  static Analysis Of(const Graph& graph);

  Summary summary;
  /// Widest reach first.
  std::vector<Person> people;
  /// Those that alone bring in most come first.
  std::vector<Share> direct;
};

}  // namespace tidegate::trust
