#include "resolver/npm/consistency.h"

#include <algorithm>

#include "core/npm/range.h"
#include "core/npm/spec.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"

namespace tidegate::npm {
namespace {

using Kind = LockEntry::Kind;

bool MayBeAbsent(const LockEntry& dependant, const Edge& edge) {
  return edge.dependency->IsOptional() || dependant.kind == Kind::kBundled ||
         (dependant.kind == Kind::kRegistry &&
          std::ranges::count(dependant.manifest.bundled, edge.name) > 0);
}

/// A link to no entry, or into a bundle, could lead to any file of any package.
bool FindsNothing(const LockTree& tree, const Edge& edge) {
  if (edge.to.empty()) return true;
  if (tree.entries.find(edge.to)->second.kind != Kind::kLink) return false;
  const LockEntry* target = tree.Follow(edge.to);
  return target == nullptr || target->kind == Kind::kBundled;
}

/// Other kinds of entry are refused, or judged by what arrives.
bool HasUnwantedVersion(const LockTree& tree, const LockEntry& dependant, const Edge& edge) {
  const LockEntry* entry = tree.Follow(edge.to);
  if (entry->kind != Kind::kRegistry || dependant.kind == Kind::kBundled ||
      tree.overridden_names.contains(std::string(edge.name))) {
    return false;
  }
  const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
  if (!spec || spec->kind == Spec::Kind::kTag || spec->selector.empty() || spec->selector == "*") {
    return false;
  }
  return !spec->IsFromRegistry() || !Satisfies(entry->manifest.version, spec->selector);
}

std::string DescribeUnmet(const LockTree& tree, const std::string& path, const Edge& edge) {
  const LockEntry& dependant = tree.entries.at(path);
  return fmt::format("{} needs {}@{}, but the lockfile has {}",
                     dependant.kind == Kind::kProject
                         ? JoinPath(path, "package.json")
                         : dependant.manifest.name + "@" + dependant.manifest.version,
                     edge.name, WithoutSecrets(edge.dependency->spec),
                     FindsNothing(tree, edge) ? "none" : tree.Follow(edge.to)->manifest.version);
}

}  // namespace

std::vector<std::string> FindUnmetDependencies(const LockTree& tree, const PathSet& paths) {
  std::vector<std::string> unmet;
  for (const std::string& path : paths) {
    const LockEntry& dependant = tree.entries.at(path);
    if (dependant.kind == Kind::kForeign) continue;
    if (tree.has_rewritten_manifests && dependant.kind != Kind::kProject) continue;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      if (edge.dependency->IsPeer()) continue;
      const bool is_met = FindsNothing(tree, edge) ? edge.to.empty() && MayBeAbsent(dependant, edge)
                                                   : !HasUnwantedVersion(tree, dependant, edge);
      if (!is_met) unmet.push_back(DescribeUnmet(tree, path, edge));
    }
  }
  return unmet;
}

PathSet FindOrphans(const LockTree& tree) {
  const auto reached = tree.Predecessors();
  PathSet orphans;
  for (const auto& [path, entry] : tree.entries) {
    if (reached.contains(path)) continue;
    const LockEntry* target = tree.Follow(path);
    const bool leads_to_member = target != nullptr && target->kind == Kind::kProject;
    if (!leads_to_member && entry.kind != Kind::kBundled && !entry.from_shrinkwrap) {
      orphans.insert(path);
    }
  }
  return orphans;
}

}  // namespace tidegate::npm
