#include "resolver/npm/lock_tree.h"

#include "core/npm/install_path.h"

namespace tidegate::npm {

std::string_view LockTree::Resolve(std::string_view from, std::string_view name) const {
  for (const std::string_view folder : LookupFolders(from)) {
    const auto found = entries.find(PathInNodeModules(folder, name));
    if (found != entries.end()) return found->first;
  }
  return {};
}

std::vector<Edge> LockTree::EdgesFrom(std::string_view path) const {
  std::vector<Edge> edges;
  for (const auto& [name, dependency] : entries.find(path)->second.manifest.dependencies) {
    edges.push_back({name, &dependency, Resolve(path, name)});
  }
  return edges;
}

const LockEntry* LockTree::Follow(std::string_view path) const {
  constexpr int kLongestChain = 8;
  for (int links = 0; links < kLongestChain; ++links) {
    const auto found = entries.find(path);
    if (found == entries.end()) break;
    if (found->second.kind != LockEntry::Kind::kLink) return &found->second;
    path = found->second.resolved;
  }
  return nullptr;
}

std::map<std::string_view, std::string_view> LockTree::Predecessors(
    const PathSet& avoided, const std::function<bool(const Dependency&)>& skips) const {
  std::map<std::string_view, std::string_view> predecessors;
  std::vector<std::string_view> queue;
  const auto reach = [&](std::string_view path, std::string_view from) {
    if (!avoided.contains(path) && predecessors.emplace(path, from).second) queue.push_back(path);
  };
  for (const auto& [path, entry] : entries) {
    if (entry.kind == LockEntry::Kind::kProject) reach(path, path);
  }
  for (std::size_t next = 0; next < queue.size();) {
    const std::string_view path = queue[next++];
    const LockEntry& entry = entries.find(path)->second;
    if (entry.kind == LockEntry::Kind::kLink) {
      if (const auto target = entries.find(entry.resolved); target != entries.end()) {
        reach(target->first, path);
      }
    }
    for (const Edge& edge : EdgesFrom(path)) {
      if (!edge.to.empty() && !(skips && skips(*edge.dependency))) reach(edge.to, path);
    }
  }
  return predecessors;
}

Digest LockTree::Fingerprint() const {
  Hasher hasher;
  for (const auto& [path, entry] : entries) {
    if (entry.kind == LockEntry::Kind::kProject) continue;
    const bool is_link = entry.kind == LockEntry::Kind::kLink;
    hasher.Update(fmt::format("{} {}@{} {}\n", path, entry.manifest.name, entry.manifest.version,
                              is_link ? entry.resolved : entry.integrity));
  }
  return Digest(hasher.Finish());
}

}  // namespace tidegate::npm
