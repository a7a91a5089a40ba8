#include "trustgraph/draft.h"

#include <algorithm>
#include <unordered_map>

namespace tidegate::trust {
namespace {

/// Whoever can publish an archive can change all that it carries, whatever that says of itself.
void InheritFromCarriers(Graph& graph) {
  std::vector<std::size_t> pending;
  std::vector<bool> is_settled(graph.packages.size());
  for (std::size_t i = 0; i < graph.packages.size(); ++i) {
    is_settled[i] = !graph.packages[i].is_bundled;
    if (is_settled[i]) pending.push_back(i);
  }
  for (std::size_t next = 0; next < pending.size();) {
    const Package& carrier = graph.packages[pending[next++]];
    for (const std::size_t i : carrier.dependencies) {
      if (is_settled[i]) continue;
      is_settled[i] = true;
      graph.packages[i].people = carrier.people;
      graph.packages[i].is_examined = carrier.is_examined;
      pending.push_back(i);
    }
  }
}

}  // namespace

Package& Draft::Add(const Subject& subject) {
  return packages_.try_emplace(subject, subject).first->second;
}

Package* Draft::Find(const Subject& subject) {
  const auto found = packages_.find(subject);
  return found == packages_.end() ? nullptr : &found->second;
}

Graph Draft::Finish(Origin origin) && {
  Graph graph{.origin = std::move(origin)};
  graph.packages.reserve(packages_.size());
  std::unordered_map<const Package*, std::size_t> positions(packages_.size());
  for (auto& [subject, package] : packages_) {
    positions.emplace(&package, graph.packages.size());
    graph.packages.push_back(std::move(package));
  }
  for (const auto& [from, to] : links_) {
    if (from != to) graph.packages[positions.at(from)].dependencies.push_back(positions.at(to));
  }
  for (Package& package : graph.packages) {
    std::vector<std::size_t>& needs = package.dependencies;
    std::ranges::sort(needs);
    needs.erase(std::ranges::unique(needs).begin(), needs.end());
  }
  InheritFromCarriers(graph);
  return graph;
}

}  // namespace tidegate::trust
