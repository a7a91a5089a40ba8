#include "resolver/npm/selection.h"

#include <unordered_map>
#include <unordered_set>

#include "core/npm/install_path.h"
#include "core/npm/semver.h"

namespace tidegate::npm {
namespace {

void AddDependantsThatNeed(const LockTree& tree, PathSet& dropped) {
  std::multimap<std::string_view, std::string_view> needed_by;
  for (const auto& [path, entry] : tree.entries) {
    if (!entry.optional) continue;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      if (!edge.dependency->IsOptional()) needed_by.emplace(edge.to, path);
    }
  }
  for (std::vector<std::string_view> pending(dropped.begin(), dropped.end()); !pending.empty();) {
    const auto [first, last] = needed_by.equal_range(pending.back());
    pending.pop_back();
    for (auto edge = first; edge != last; ++edge) {
      if (dropped.emplace(edge->second).second) pending.push_back(edge->second);
    }
  }
}

/// One walk: first to all that is reached without `dropped`, then on from those that it met.
void AddWhatOnlyTheyNeeded(const LockTree& tree, PathSet& dropped) {
  // Every path here is a key of `entries`, so its address names it.
  std::unordered_set<const char*> seen(tree.entries.size());
  std::vector<std::string_view> kept;
  std::vector<std::string_view> lost;
  const auto reach = [&](std::string_view path, bool is_lost) {
    if (seen.insert(path.data()).second)
      (is_lost || dropped.contains(path) ? lost : kept).push_back(path);
  };
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kProject) reach(path, false);
  }
  while (!kept.empty() || !lost.empty()) {
    const bool is_lost = kept.empty();
    std::vector<std::string_view>& pending = is_lost ? lost : kept;
    const std::string_view path = pending.back();
    pending.pop_back();
    if (is_lost) dropped.emplace(path);
    const LockEntry& entry = tree.entries.find(path)->second;
    const auto target = entry.kind == LockEntry::Kind::kLink ? tree.entries.find(entry.resolved)
                                                             : tree.entries.end();
    if (target != tree.entries.end()) reach(target->first, is_lost);
    for (const Edge& edge : tree.EdgesFrom(path)) {
      if (!edge.to.empty()) reach(edge.to, is_lost);
    }
  }
}

}  // namespace

bool IsOmitted(const LockEntry& entry, Omit omit) {
  return (entry.dev && omit.dev) || (entry.optional && omit.optional) ||
         (entry.peer && omit.peer) || (entry.dev_optional && omit.dev && omit.optional);
}

PathSet SelectEntries(const LockTree& tree, const Target& target, Omit omit,
                      const PathSet& failed) {
  PathSet dropped = failed;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.left_out) dropped.insert(path);
    if (entry.optional && entry.kind != LockEntry::Kind::kProject &&
        !(entry.manifest.FitsPlatform(target) && entry.manifest.FitsEngines(target))) {
      dropped.insert(path);
    }
  }
  if (!dropped.empty()) {
    AddDependantsThatNeed(tree, dropped);
    AddWhatOnlyTheyNeeded(tree, dropped);
  }

  PathSet selected;
  for (const auto& [path, entry] : tree.entries) {
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    const bool lost_its_owner = place && InstallPath::Parse(place->owner) &&
                                tree.entries.contains(place->owner) &&
                                !selected.contains(place->owner);
    // A link's groups are written on its target.
    const LockEntry* linked = entry.kind == LockEntry::Kind::kLink ? tree.Follow(path) : nullptr;
    if (!lost_its_owner && !dropped.contains(path) && !IsOmitted(linked ? *linked : entry, omit)) {
      selected.insert(selected.end(), path);
    }
  }
  return selected;
}

namespace {

using Kind = LockEntry::Kind;

class NeedWalk {
 public:
  NeedWalk(const LockTree& tree, const PathSet& selected, Omit omit)
      : tree_(tree), selected_(selected), omit_(omit) {}

  std::unordered_set<std::string_view> Run() && {
    for (const auto& [path, entry] : tree_.entries) {
      if (entry.kind == Kind::kProject) Reach(path);
    }
    while (!pending_.empty()) {
      const std::string_view path = pending_.back();
      pending_.pop_back();
      Visit(path);
    }
    return std::move(reached_);
  }

 private:
  static std::string ReleaseOf(const LockEntry& entry) {
    return entry.manifest.name + "@" + entry.manifest.version;
  }

  void Reach(std::string_view path) {
    if (selected_.contains(path) && reached_.insert(path).second) pending_.push_back(path);
  }

  void Visit(std::string_view path) {
    const LockEntry& entry = tree_.entries.find(path)->second;
    if (entry.kind == Kind::kLink) Reach(entry.resolved);
    if (entry.kind == Kind::kRegistry && releases_.insert(ReleaseOf(entry)).second) {
      const auto [first, last] = waiting_.equal_range(ReleaseOf(entry));
      for (auto copy = first; copy != last; ++copy) Reach(copy->second);
    }
    for (const Edge& edge : tree_.EdgesFrom(path)) {
      if (edge.to.empty() || (omit_.dev && edge.dependency->kind == Dependency::Kind::kDev))
        continue;
      if (entry.doubted.contains(edge.name)) {
        FollowDoubted(edge);
      } else {
        Reach(edge.to);
      }
    }
  }

  void FollowDoubted(const Edge& edge) {
    const LockEntry* target = tree_.Follow(edge.to);
    if (target == nullptr) return;
    if (target->kind == Kind::kBundled) return Reach(edge.to);
    if (target->kind != Kind::kRegistry || target->manifest.name != edge.name) return;
    if (releases_.contains(ReleaseOf(*target))) return Reach(edge.to);
    waiting_.emplace(ReleaseOf(*target), edge.to);
  }

  const LockTree& tree_;
  const PathSet& selected_;
  Omit omit_;
  std::unordered_set<std::string_view> reached_;
  std::vector<std::string_view> pending_;
  std::unordered_set<std::string> releases_;
  /// By release, the copies of it that only doubted edges have led to so far.
  std::unordered_multimap<std::string, std::string_view> waiting_;
};

bool BearsOut(const LockTree& tree, const Dependencies& declared, const std::string& name,
              const Dependency& locked) {
  const auto found = declared.find(name);
  // yarn never installs a peer, so it lists none among a package's dependencies.
  const bool is_yarn =
      tree.format == LockFormat::kYarnClassic || tree.format == LockFormat::kYarnBerry;
  return found != declared.end() && (!is_yarn || !found->second.IsPeer() || locked.IsPeer());
}

}  // namespace

Dependencies DeclaredDependencies(JsonView manifest) {
  Dependencies dependencies = Manifest::FromJson(manifest).dependencies;
  for (const auto& [name, meta] : manifest["peerDependenciesMeta"].Members()) {
    dependencies.try_emplace(std::string(name), Dependency{"*", Dependency::Kind::kOptionalPeer});
  }
  return dependencies;
}

void DoubtUndeclared(const LockTree& tree, const Dependencies& declared, LockEntry& entry) {
  for (const auto& [name, dependency] : entry.manifest.dependencies) {
    if (!BearsOut(tree, declared, name, dependency)) entry.doubted.insert(name);
  }
  const auto [first, last] = tree.extensions.equal_range(entry.manifest.name);
  for (auto each = first; each != last; ++each) {
    const auto& [range, added] = each->second;
    if (range.empty() || Satisfies(entry.manifest.version, range, {.include_prerelease = true})) {
      ConfirmDeclared(tree, added, entry);
    }
  }
}

void ConfirmDeclared(const LockTree& tree, const Dependencies& declared, LockEntry& entry) {
  for (const auto& [name, dependency] : declared) {
    const auto edge = entry.manifest.dependencies.find(name);
    if (edge == entry.manifest.dependencies.end() ||
        !BearsOut(tree, declared, name, edge->second) || entry.doubted.erase(name) == 0) {
      continue;
    }
    // So that the entry which it leads to is held to what was really asked for.
    edge->second.spec = dependency.spec;
  }
}

PathSet FindUnneeded(const LockTree& tree, const PathSet& selected, Omit omit,
                     const PathSet& shrinkwrapped) {
  const auto reached = NeedWalk(tree, selected, omit).Run();
  PathSet unneeded;
  // In sorted order, which puts a package before those inside it.
  for (const std::string& path : selected) {
    if (reached.contains(path)) continue;
    const LockEntry* target = tree.Follow(path);
    const bool comes_with_owner = shrinkwrapped.contains(path) ||
                                  tree.entries.at(path).kind == Kind::kBundled ||
                                  (target != nullptr && target->kind == Kind::kProject);
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    if (!comes_with_owner || (place && unneeded.contains(place->owner))) unneeded.insert(path);
  }
  return unneeded;
}

void DropFalseEdges(const PathSet& unneeded, LockTree& tree) {
  for (auto& [path, entry] : tree.entries) {
    for (const std::string& name : entry.doubted) {
      const std::string_view to = tree.Resolve(path, name);
      const bool is_replaced = IsNpmFormat(tree.format) && entry.kind == Kind::kRegistry;
      if (is_replaced || to.empty() || unneeded.contains(to))
        entry.manifest.dependencies.erase(name);
    }
  }
}

}  // namespace tidegate::npm
