#include "resolver/npm/consistency.h"

#include <algorithm>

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

bool IsMet(const LockTree& tree, const std::string& path, const Edge& edge) {
  const LockEntry& dependant = tree.entries.at(path);
  if (FindsNothing(tree, edge)) return edge.to.empty() && MayBeAbsent(dependant, edge);
  const LockEntry& held = *tree.Follow(edge.to);
  // Other kinds of entry are refused, or judged by what arrives.
  if (held.kind != Kind::kRegistry || dependant.kind == Kind::kBundled) return true;
  const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
  if (!spec || (spec->IsFromRegistry() && spec->Admits(held.manifest.version))) return true;
  // npm lets no override contradict the root's own dependencies.
  return !(path.empty() && IsNpmFormat(tree.format)) &&
         OverrideAdmits(tree, edge.name, held.manifest.version);
}

std::string DescribeNeed(const LockTree& tree, const std::string& path, const Edge& edge) {
  const LockEntry& dependant = tree.entries.at(path);
  return fmt::format(
      "{} needs {}@{}",
      dependant.IsOwn()
          ? JoinPath(dependant.kind == Kind::kCopy ? dependant.resolved : path, "package.json")
          : dependant.manifest.name + "@" + dependant.manifest.version,
      edge.name, WithoutSecrets(edge.dependency->spec));
}

/// Whether the format's own tool installs a pin that a range rules out. npm and yarn classic choose
/// again.
bool KeepsPinsOutOfRange(LockFormat format) {
  return !IsNpmFormat(format) && format != LockFormat::kYarnClassic;
}

/// Each with the path of its dependant.
std::vector<std::pair<std::string, Edge>> UnmetEdges(const LockTree& tree, const PathSet& paths) {
  std::vector<std::pair<std::string, Edge>> unmet;
  for (const std::string& path : paths) {
    const LockEntry& dependant = tree.entries.at(path);
    if (dependant.kind == Kind::kForeign && !dependant.is_read) continue;
    if (tree.has_rewritten_manifests && dependant.kind != Kind::kProject) continue;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      if (edge.dependency->IsPeer()) continue;
      // The wrong version of an optional package does no harm if it is not installed.
      if (edge.dependency->IsOptional() && !paths.contains(edge.to)) continue;
      if (!IsMet(tree, path, edge)) unmet.emplace_back(path, edge);
    }
  }
  return unmet;
}

}  // namespace

bool OverrideAdmits(const LockTree& tree, std::string_view name, std::string_view version) {
  const auto [first, last] = tree.overrides.equal_range(name);
  return std::any_of(first, last, [&](const auto& each) {
    const Result<Spec> spec = Spec::Parse(each.second);
    return !spec || !spec->IsFromRegistry() || spec->Admits(version);
  });
}

bool HoldsWhatIsAsked(const LockTree& tree, const Edge& edge) {
  const LockEntry* held = edge.to.empty() ? nullptr : tree.Follow(edge.to);
  if (held == nullptr) return false;
  const auto& [name, version] = std::tie(held->manifest.name, held->manifest.version);
  if (held->kind == Kind::kRegistry && name != PackageBehind(edge.name, edge.dependency->spec) &&
      !tree.OverridesWithAlias(edge.name, name)) {
    return false;
  }
  const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
  if (!spec || OverrideAdmits(tree, edge.name, version)) return true;
  return spec->IsFromRegistry() ? spec->Admits(version) : held->kind != Kind::kRegistry;
}

bool IsOutOfRange(const LockTree& tree, const LockEntry& dependant, const Edge& edge) {
  if (!KeepsPinsOutOfRange(tree.format)) return false;
  // pnpm refuses what the project's own folders would get.
  if (dependant.kind == Kind::kProject &&
      (tree.format == LockFormat::kPnpm || tree.overrides.contains(edge.name))) {
    return false;
  }
  const LockEntry* held = edge.to.empty() ? nullptr : tree.Follow(edge.to);
  const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
  return held != nullptr && held->kind == Kind::kRegistry && spec && spec->IsFromRegistry() &&
         held->manifest.name == PackageBehind(edge.name, edge.dependency->spec) &&
         !HoldsWhatIsAsked(tree, edge);
}

std::multimap<std::string, std::string> FindOutOfRange(const LockTree& tree, const PathSet& paths) {
  std::multimap<std::string, std::string> needs;
  if (!KeepsPinsOutOfRange(tree.format)) return needs;
  for (const auto& [path, edge] : UnmetEdges(tree, paths)) {
    if (IsOutOfRange(tree, tree.entries.at(path), edge))
      needs.emplace(edge.to, DescribeNeed(tree, path, edge));
  }
  return needs;
}

std::vector<std::string> FindUnmetDependencies(const LockTree& tree, const PathSet& paths) {
  std::vector<std::string> unmet;
  for (const auto& [path, edge] : UnmetEdges(tree, paths)) {
    if (IsOutOfRange(tree, tree.entries.at(path), edge)) continue;
    unmet.push_back(
        fmt::format("{}, but the lockfile has {}", DescribeNeed(tree, path, edge),
                    FindsNothing(tree, edge) ? "none" : tree.Follow(edge.to)->manifest.version));
  }
  return unmet;
}

}  // namespace tidegate::npm
