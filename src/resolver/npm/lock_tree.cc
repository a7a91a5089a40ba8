#include "resolver/npm/lock_tree.h"

#include <algorithm>
#include <unordered_set>

#include "core/npm/install_path.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {

std::string_view UpdateCommand(LockFormat format) {
  switch (format) {
    case LockFormat::kPnpm:
      return "pnpm install --lockfile-only";
    case LockFormat::kYarnClassic:
      return "yarn install --ignore-scripts";
    case LockFormat::kYarnBerry:
      return "yarn install --mode=update-lockfile";
    case LockFormat::kBun:
      return "bun install --lockfile-only";
    case LockFormat::kPackageLock:
    case LockFormat::kPackageLock1:
      break;
  }
  return "tidegate lock";
}

std::string MissingHashHint(LockFormat format) {
  if (IsNpmFormat(format)) return "run `tidegate lock --fill-hashes`";
  return "delete this entry from the lockfile and run `" + std::string(UpdateCommand(format)) +
         "`, which writes it again with its hash";
}

namespace {

/// Looks names up from one folder. Checking a tree does so many times for each edge.
class Lookup {
 public:
  Lookup(const LockTree& tree, std::string_view from) : tree_(tree) {
    for (const std::string_view folder : LookupFolders(from)) {
      if (folder.empty()) break;
      path_.assign(folder).append("/node_modules/");
      // Most packages have no node_modules of their own.
      const auto first = tree.entries.lower_bound(path_);
      if (first != tree.entries.end() && first->first.starts_with(path_))
        prefixes_.push_back(std::string_view(first->first).substr(0, path_.size()));
    }
    prefixes_.emplace_back("node_modules/");
  }

  std::string_view Find(std::string_view name) {
    for (const std::string_view prefix : prefixes_) {
      const auto found = tree_.entries.find(path_.assign(prefix).append(name));
      if (found != tree_.entries.end()) return found->first;
    }
    return {};
  }

 private:
  const LockTree& tree_;
  std::vector<std::string_view> prefixes_;
  std::string path_;
};

}  // namespace

std::string_view LockTree::Resolve(std::string_view from, std::string_view name) const {
  return Lookup(*this, from).Find(name);
}

std::vector<Edge> LockTree::EdgesFrom(std::string_view path) const {
  const auto& dependencies = entries.find(path)->second.manifest.dependencies;
  std::vector<Edge> edges;
  if (dependencies.empty()) return edges;
  edges.reserve(dependencies.size());
  Lookup lookup(*this, path);
  for (const auto& [name, dependency] : dependencies) {
    edges.push_back({name, &dependency, lookup.Find(name)});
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
  // Every path here is a key of `entries`, so its address names it, and is cheaper to compare.
  std::unordered_set<const char*> seen(entries.size());
  const auto reach = [&](std::string_view path, std::string_view from) {
    if (!seen.insert(path.data()).second || avoided.contains(path)) return;
    predecessors.emplace(path, from);
    queue.push_back(path);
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

bool LockTree::OverridesWithAlias(std::string_view name, std::string_view package) const {
  const auto [first, last] = overrides.equal_range(name);
  return name != package && std::any_of(first, last, [&](const auto& each) {
           return PackageBehind(name, each.second) == package;
         });
}

Digest LockTree::Fingerprint() const {
  Hasher hasher;
  for (const auto& [path, entry] : entries) {
    if (entry.kind == LockEntry::Kind::kProject) continue;
    const bool is_link = entry.kind == LockEntry::Kind::kLink;
    hasher.Update(fmt::format("{} {}@{} {}\n", path, entry.manifest.name, entry.manifest.version,
                              is_link ? entry.resolved : entry.integrity));
    // The commit, if it has one.
    if (entry.kind == LockEntry::Kind::kForeign) hasher.Update(WithoutSecrets(entry.resolved));
  }
  for (const Patch& patch : patches) {
    hasher.Update(
        fmt::format("{}@{} {}\n", patch.package, patch.versions,
                    Digest::Of(ReplaceAll(Trim(WithoutBom(patch.text)), "\r\n", "\n")).Hex()));
  }
  return Digest(hasher.Finish());
}

void ComputeGroups(LockTree& tree) {
  const auto is_dev = [](const Dependency& edge) { return edge.kind == Dependency::Kind::kDev; };
  const auto is_either = [&](const Dependency& edge) { return is_dev(edge) || edge.IsOptional(); };
  const auto without_dev = tree.Predecessors({}, is_dev);
  const auto without_optional = tree.Predecessors({}, &Dependency::IsOptional);
  const auto without_either = tree.Predecessors({}, is_either);
  const auto without_peer = tree.Predecessors({}, &Dependency::IsPeer);
  for (const auto& [path, from] : tree.Predecessors()) {
    LockEntry& entry = tree.entries.find(path)->second;
    entry.dev = !without_dev.contains(path);
    entry.optional = !without_optional.contains(path);
    entry.dev_optional = !entry.dev && !entry.optional && !without_either.contains(path);
    entry.peer = !without_peer.contains(path);
  }
}

}  // namespace tidegate::npm
