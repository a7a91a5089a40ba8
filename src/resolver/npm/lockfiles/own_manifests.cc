#include "resolver/npm/lockfiles/own_manifests.h"

#include "core/npm/install_path.h"
#include "core/npm/spec.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/npm/overrides.h"
#include "resolver/npm/selection.h"

namespace tidegate::npm {
namespace {

void NoteOverrides(const OverrideRule& scope, LockTree& tree) {
  for (const OverrideRule& rule : scope.inner) {
    if (!rule.replacement.empty()) tree.overrides.emplace(rule.name, rule.replacement);
    NoteOverrides(rule, tree);
  }
}

/// A link to a folder must be what its dependant names, or have a version that it accepts.
void CompareLinks(const std::string& path, const PathSet& members, LockTree& tree) {
  for (const Edge& edge : tree.EdgesFrom(path)) {
    const LockEntry* folder = edge.to.empty() ? nullptr : tree.Follow(edge.to);
    if (folder == nullptr || folder->kind != LockEntry::Kind::kProject ||
        edge.dependency->IsPeer() || tree.overrides.contains(edge.name)) {
      continue;
    }
    const std::string& target = tree.entries.find(edge.to)->second.resolved;
    // The root gets its members, whatever it asks for under their names.
    if (path.empty() && members.contains(target) && folder->manifest.name == edge.name) continue;
    const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
    if (!spec || (spec->IsFromRegistry() ? spec->Admits(folder->manifest.version)
                                         : ResolvePath(path, spec->selector) == target)) {
      continue;
    }
    tree.disagreements.push_back(fmt::format("{} needs {}@{}, but the lockfile links it to {}",
                                             JoinPath(path, "package.json"), edge.name,
                                             WithoutSecrets(edge.dependency->spec), target));
  }
}

Result<PathSet> MembersOf(const ProjectFiles& files, const ProjectFolder& folder) {
  std::vector<std::string> patterns;
  for (const std::string& pattern : WorkspacePatterns(folder.json.root())) {
    // A member outside the project is refused where the lockfile names it.
    if (pattern.starts_with("../")) continue;
    patterns.push_back(pattern.starts_with('!') ? "!" + JoinPath(folder.path, pattern.substr(1))
                                                : JoinPath(folder.path, pattern));
  }
  PathSet members;
  for (const ProjectFolder& member : TRY(LoadMembers(files, patterns))) members.insert(member.path);
  return members;
}

void CompareFolders(const PathSet& members, LockTree& tree) {
  for (const std::string& member : members) {
    if (tree.entries.contains(member)) continue;
    tree.disagreements.push_back(fmt::format("the lockfile lacks the workspace member {}", member));
  }
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kProject) CompareLinks(path, members, tree);
  }
}

/// The folder whose package.json is that of the project's own entry at `path`.
std::string SourceOf(const std::string& path, const LockEntry& entry) {
  return entry.kind == LockEntry::Kind::kCopy ? entry.resolved : path;
}

/// Follows links from the project's members, as far as each package.json asks for them.
class FolderWalk {
 public:
  FolderWalk(const ProjectFiles& files, LockTree& tree) : files_(files), tree_(tree) {}

  Status Run(const PathSet& members) && {
    Reach("");
    for (const std::string& member : members) Reach(member);
    for (const auto& [path, entry] : tree_.entries) {
      const std::optional<InstallPath> place = InstallPath::Parse(path);
      if (place && tree_.overrides.contains(place->name)) ReachThrough(path);
    }
    while (!pending_.empty()) {
      const std::string path = std::move(pending_.back());
      pending_.pop_back();
      TRY(Visit(path));
    }
    for (auto& [path, entry] : tree_.entries) {
      if (entry.IsOwn() && !reached_.contains(path)) {
        DoubtUndeclared(tree_, {}, entry);
      }
    }
    return Ok{};
  }

 private:
  void Reach(const std::string& path) {
    const auto found = tree_.entries.find(path);
    if (found == tree_.entries.end() || !found->second.IsOwn()) return;
    if (reached_.insert(path).second) pending_.push_back(path);
  }

  /// The folder that the link or copy at `path` stands for, and that copy.
  void ReachThrough(std::string_view path) {
    const auto& [place, entry] = *tree_.entries.find(path);
    if (entry.kind == LockEntry::Kind::kCopy) Reach(place);
    if (entry.kind == LockEntry::Kind::kCopy || entry.kind == LockEntry::Kind::kLink)
      Reach(entry.resolved);
  }

  Status Visit(const std::string& path) {
    LockEntry& entry = tree_.entries.at(path);
    const std::optional<ProjectFolder> folder =
        TRY(ProjectFolder::Load(files_, SourceOf(path, entry)));
    // npm too takes the lockfile's word for a linked folder that is not there.
    if ((folder || !IsNpmFormat(tree_.format)) && !tree_.has_rewritten_manifests) {
      DoubtUndeclared(tree_, folder ? folder->manifest.dependencies : Dependencies(), entry);
    }
    // Only yarn berry lets a member have members.
    if (folder && !path.empty() && tree_.format == LockFormat::kYarnBerry) {
      for (const std::string& member : TRY(MembersOf(files_, *folder))) Reach(member);
    }
    for (const Edge& edge : tree_.EdgesFrom(path)) {
      if (!entry.doubted.contains(edge.name)) ReachThrough(edge.to);
    }
    return Ok{};
  }

  const ProjectFiles& files_;
  LockTree& tree_;
  PathSet reached_;
  std::vector<std::string> pending_;
};

bool Obeys(const OverrideRule& rule, const Manifest& held) {
  const Result<Spec> spec = Spec::Parse(rule.replacement);
  const std::optional<Version> version = Version::Parse(held.version);
  if (!spec || !version || (rule.versions && !rule.versions->Includes(*version))) return true;
  return spec->IsFromRegistry() && (spec->alias_of.empty() || spec->alias_of == held.name) &&
         spec->Admits(held.version);
}

/// package-lock.json does not record overrides, so it is their effect that is looked for. A name
/// that a nested rule mentions may rightly have several versions, and is left alone.
void CompareWithOverrides(const OverrideRule& rules, LockTree& tree) {
  if (rules.inner.empty()) return;
  std::set<std::string> passed_over;
  for (const OverrideRule& rule : rules.inner) rule.CollectNames(passed_over);
  for (const auto& [path, from] : tree.Predecessors()) {
    const LockEntry& dependant = tree.entries.find(path)->second;
    if (dependant.kind == LockEntry::Kind::kBundled || dependant.from_shrinkwrap) continue;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      const OverrideRule* rule = rules.Match(edge.name, edge.dependency->spec);
      if (rule == nullptr || rule->replacement.empty() || edge.dependency->IsPeer()) continue;
      const LockEntry* held = tree.Follow(edge.to);
      if (held == nullptr || held->kind != LockEntry::Kind::kRegistry || held->from_shrinkwrap ||
          Obeys(*rule, held->manifest) || !passed_over.insert(rule->name).second) {
        continue;
      }
      tree.disagreements.push_back(
          fmt::format("package.json overrides {} with {}, but the lockfile has {}", rule->name,
                      WithoutSecrets(rule->replacement), held->manifest.version));
    }
  }
}

bool AsksFor(const ProjectFolder& folder, const std::string& name, const std::string& package) {
  const auto own = folder.manifest.dependencies.find(name);
  return own != folder.manifest.dependencies.end() &&
         (own->second.spec.starts_with("catalog:") ||
          PackageBehind(name, own->second.spec) == package);
}

}  // namespace

Status ReadOwnManifests(const ProjectFiles& files, LockTree& tree) {
  std::optional<ProjectFolder> root;
  bool lockfile_is_stale = false;
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kProject) continue;
    std::optional<ProjectFolder> folder = TRY(ProjectFolder::Load(files, path));
    if (!folder) continue;
    if (tree.format == LockFormat::kPackageLock1 && !path.empty()) {
      // npm 6 installed a linked folder as a package, without its development dependencies.
      entry.manifest = Manifest::FromJson(folder->json.root());
      continue;
    }
    lockfile_is_stale =
        lockfile_is_stale || folder->manifest.dependencies != entry.manifest.dependencies;
    entry.manifest.dependencies = folder->manifest.dependencies;
    entry.manifest.version = folder->manifest.version;
    if (!folder->manifest.name.empty()) entry.manifest.name = folder->manifest.name;
    if (path.empty()) root = std::move(folder);
  }
  // A dependency may have moved to another section since the lockfile was written.
  if (lockfile_is_stale) ComputeGroups(tree);
  if (!root) return Ok{};
  Result<std::unique_ptr<OverrideRule>> read = OverrideRule::Read(*root);
  if (read) NoteOverrides(**read, tree);
  // npm 6 had neither workspaces nor overrides.
  if (tree.format == LockFormat::kPackageLock1) {
    const Result<PathSet> members = MembersOf(files, *root);
    return DoubtFolders(files, members ? *members : PathSet(), tree);
  }
  const std::unique_ptr<OverrideRule> rules = TRY(std::move(read));
  const PathSet members = TRY(MembersOf(files, *root));
  CompareFolders(members, tree);
  CompareWithOverrides(*rules, tree);
  return DoubtFolders(files, members, tree);
}

Status DoubtFolders(const ProjectFiles& files, const PathSet& members, LockTree& tree) {
  return FolderWalk(files, tree).Run(members);
}

Status ConfirmAliases(const ProjectFiles& files, LockTree& tree) {
  for (const auto& [path, entry] : tree.entries) {
    if (!entry.IsOwn() || path.empty()) continue;
    for (const auto& [name, dependency] : entry.manifest.dependencies) {
      const std::string package = PackageBehind(name, dependency.spec);
      if (package == name || tree.OverridesWithAlias(name, package)) continue;
      const std::optional<ProjectFolder> folder =
          TRY(ProjectFolder::Load(files, SourceOf(path, entry)));
      if (folder && AsksFor(*folder, name, package)) continue;
      // A lockfile that comes alone is all there is to go by.
      if (!TRY(ProjectFolder::Load(files, ""))) return Ok{};
      tree.disagreements.push_back(
          fmt::format("it installs {} as {} for the folder {}, where no package.json asks for that",
                      package, name, path));
    }
  }
  return Ok{};
}

}  // namespace tidegate::npm
