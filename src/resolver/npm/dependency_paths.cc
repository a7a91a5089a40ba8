#include "resolver/npm/dependency_paths.h"

#include <algorithm>

#include "core/npm/install_path.h"
#include "core/npm/semver.h"

namespace tidegate::npm {

DependencyPaths<std::string_view> PathsIn(
    const LockTree& tree, const std::map<std::string_view, std::string_view>& predecessors) {
  using Paths = DependencyPaths<std::string_view>;
  return Paths([&](std::string_view path) -> Paths::Step {
    const LockEntry& entry = tree.entries.find(path)->second;
    if (entry.kind == LockEntry::Kind::kProject) return {std::string(path)};
    const bool is_link = entry.kind == LockEntry::Kind::kLink;
    return {is_link ? "" : entry.manifest.name + "@" + entry.manifest.version,
            predecessors.at(path)};
  });
}

std::vector<Explanation> ExplainPresence(const LockTree& tree, std::string_view name,
                                         std::string_view range) {
  std::map<const LockEntry*, Explanation> by_entry;
  for (const auto& [path, placed] : tree.entries) {
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    const LockEntry* entry = tree.Follow(path);
    if (!place || !entry || (place->name != name && entry->manifest.name != name)) continue;
    if (range == "*" || Satisfies(entry->manifest.version, range, {.include_prerelease = true})) {
      by_entry.emplace(entry, Explanation{path, entry});
    }
  }
  const auto predecessors = tree.Predecessors();
  auto paths = PathsIn(tree, predecessors);
  for (const auto& [path, from] : predecessors) {
    for (const Edge& edge : tree.EdgesFrom(path)) {
      const auto match = by_entry.find(tree.Follow(edge.to));
      if (edge.to.empty() || match == by_entry.end()) continue;
      match->second.reasons.push_back({paths.To(path), *edge.dependency});
    }
  }
  std::vector<Explanation> explanations;
  for (auto& [entry, explanation] : by_entry) {
    std::ranges::sort(explanation.reasons, {}, [](const Reason& reason) {
      return std::pair(reason.via.size(), reason.via);
    });
    explanations.push_back(std::move(explanation));
  }
  std::ranges::sort(explanations, {}, &Explanation::path);
  return explanations;
}

}  // namespace tidegate::npm
