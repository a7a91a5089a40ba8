#include "resolver/npm/lockfiles/folder_copies.h"

#include <algorithm>

#include "resolver/npm/lockfiles/locations.h"

namespace tidegate::npm {

bool AsksForCopy(std::string_view spec) {
  return !spec.starts_with("link:") && !spec.starts_with("portal:") && FolderIn(spec);
}

std::vector<std::string> PeersIn(const Manifest& manifest) {
  std::vector<std::string> names;
  for (const auto& [name, dependency] : manifest.dependencies) {
    if (dependency.IsPeer()) names.push_back(name);
  }
  return names;
}

bool AddFoldersToCopy(const LockTree& tree, PathSet& copied) {
  const auto has_peers = [](const auto& each) { return !each.second.shared_peers.empty(); };
  if (std::ranges::none_of(tree.entries, has_peers)) return false;
  const auto found_from = [&](std::string_view path, std::string_view name) {
    const std::string_view place = tree.Resolve(path, name);
    return place.empty() ? nullptr : tree.Follow(place);
  };
  const std::size_t before = copied.size();
  for (const auto& [path, dependant] : tree.entries) {
    for (const Edge& edge : tree.EdgesFrom(path)) {
      const LockEntry& link = tree.entries.find(edge.to)->second;
      for (const std::string& peer : link.shared_peers) {
        if (!dependant.manifest.dependencies.contains(peer)) continue;
        const LockEntry* given = found_from(path, peer);
        if (given != nullptr && given != found_from(link.resolved, peer))
          copied.insert(link.resolved);
      }
    }
  }
  return copied.size() > before;
}

}  // namespace tidegate::npm
