#include "resolver/npm/resolve/pins.h"

#include <algorithm>
#include <array>

#include "core/json_reader.h"
#include "core/npm/install_path.h"
#include "core/tree_path.h"
#include "resolver/npm/lockfiles/package_lock.h"
#include "resolver/npm/resolve/chooser.h"
#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {
namespace {

constexpr auto kBundledFields =
    std::to_array<std::string_view>({"name", "version", "dependencies", "optionalDependencies",
                                     "peerDependencies", "peerDependenciesMeta", "bin", "engines",
                                     "os", "cpu", "libc", "license", "funding", "scripts"});

/// A lockfile, with each entry as it was written if the file is of version 2 or 3.
struct Lockfile {
  static Result<Lockfile> Parse(std::string_view text) {
    Lockfile lock{TRY(ParsePackageLock(text)), TRY(JsonDocument::Parse(text))};
    for (const auto& [path, record] : lock.json["packages"].Members()) lock.records[path] = record;
    return lock;
  }

  Package PackageAt(const std::string& path) const {
    const LockEntry& entry = tree.entries.at(path);
    const auto found = records.find(path);
    const JsonView record = found == records.end() ? JsonView() : found->second;
    Package package = Package::FromManifest(entry.manifest, json, record);
    package.record_is_lock_entry = record.IsObject();
    package.integrity = entry.integrity;
    package.resolved = entry.resolved;
    return package;
  }

  LockTree tree;
  JsonDocument json;
  std::unordered_map<std::string_view, JsonView> records;
};

/// Places entries by path, parents first.
class Planter {
 public:
  Planter(Graph& graph, Node& top) : graph_(graph), scope_(top.scope), placed_{{"", &top}} {}

  void Know(const std::string& path, Node& node) { placed_[path] = &node; }
  Node* At(std::string_view path) const {
    const auto found = placed_.find(path);
    return found == placed_.end() ? nullptr : found->second;
  }

  /// Null if what it lies in is not there.
  Node* Plant(const std::string& path, Node node) {
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    Node* parent = place ? At(place->owner) : nullptr;
    if (parent == nullptr) return nullptr;
    node.name = place->name;
    node.scope = scope_;
    node.is_pinned = true;
    return placed_[path] = &graph_.Place(std::move(node), *parent);
  }

 private:
  Graph& graph_;
  const OverrideRule* scope_;
  std::map<std::string, Node*, std::less<>> placed_;
};

/// Adds what the lockfile lacks from the registry's record, keeping the lockfile's own hash.
Result<Package> Complete(Package pinned, PackageSource& source, bool is_transitive) {
  const PackagePtr known =
      source.Choose({pinned.manifest.name, pinned.manifest.version, is_transitive});
  if (known->failure) {
    return Error(*known->failure).While(fmt::format("completing the pin of {}", pinned.ToString()));
  }
  if (pinned.integrity.empty()) pinned.integrity = known->integrity;
  if (pinned.record_is_lock_entry) return pinned;
  Package package = *known;
  package.integrity = pinned.integrity;
  package.resolved = pinned.resolved;
  return package;
}

bool DescribesFolder(const Package& locked, const Node& folder) {
  auto dependencies = folder.package->manifest.dependencies;
  // The root's needs for its workspace members are in no lockfile entry.
  if (folder.parent == nullptr) {
    dependencies = Manifest::FromJson(folder.package->record, ManifestOwner::kProject).dependencies;
  }
  const JsonView name = folder.package->record["name"];
  return locked.record_is_lock_entry && locked.manifest.dependencies == dependencies &&
         locked.manifest.version == folder.package->manifest.version &&
         (!name || !locked.record["name"] || name.Text() == locked.manifest.name) &&
         locked.manifest.bins == folder.package->manifest.bins;
}

/// An optional package that was left out when the lockfile was written is not looked for again.
void WaiveAbsentOptionals(Node& node, const Manifest& locked, const PinOptions& options) {
  for (Need& need : node.needs) {
    const auto then = locked.dependencies.find(std::string(need.name));
    need.is_waived = need.declared->kind == Dependency::Kind::kOptional && need.to == nullptr &&
                     need.demand->spec && need.demand->spec->IsFromRegistry() &&
                     then != locked.dependencies.end() && then->second == *need.declared &&
                     !options.stale.contains(then->first);
  }
}

/// Nor is a conflict among peers that the lockfile's writer had to leave standing fought again.
void WaiveOldConflicts(Node& node) {
  for (Need& need : node.needs) {
    if (!need.IsPeer() || need.to == nullptr || need.to->is_stale || need.rule != nullptr) continue;
    need.is_waived = !need.IsMet() && !IsProjectsOwn(need);
  }
}

/// Each cause comes from a node that was reached earlier, so that a chain of them always ends.
void TraceCauses(Graph& tree) {
  tree.Reach([&](const Need& need) {
    for (Node* node : {need.to, need.to->link}) {
      if (node != nullptr && !node->is_project && node->cause == nullptr) node->cause = &need;
    }
    tree.SpreadScope(need);
    return true;
  });
}

/// Returns whether the lockfile describes each folder of the project as it is.
Result<bool> PlaceFolders(Graph& tree, const Lockfile& lock, const ProjectFiles& files,
                          Planter& planter) {
  bool can_stand = true;
  for (const auto& [path, entry] : lock.tree.entries) {
    if (entry.kind != LockEntry::Kind::kProject) continue;
    Node* folder = tree.FolderAt(path);
    if (folder == nullptr) {
      const std::optional<ProjectFolder> found = TRY(ProjectFolder::Load(files, path));
      if (found) folder = &tree.AddFolder(NodeOf(*found, tree.root().scope));
    }
    if (folder != nullptr) planter.Know(path, *folder);
    can_stand = can_stand && folder != nullptr && DescribesFolder(lock.PackageAt(path), *folder);
  }
  return can_stand;
}

/// Returns whether every entry was complete as it stood.
Result<bool> PlacePackages(Graph& tree, const Lockfile& lock, PackageSource& source,
                           const PinOptions& options, Planter& planter) {
  bool were_complete = true;
  std::vector<std::pair<std::string, Package>> packages;
  const auto is_incomplete = [&](const std::string& path, const Package& package) {
    return lock.tree.entries.at(path).kind == LockEntry::Kind::kRegistry &&
           (!package.record_is_lock_entry || (options.fill_hashes && package.integrity.empty()));
  };
  const auto is_transitive = [&](const Package& package) {
    return tree.root().NeedFor(package.manifest.name) == nullptr;
  };
  for (const auto& [path, entry] : lock.tree.entries) {
    if (entry.kind == LockEntry::Kind::kProject || entry.kind == LockEntry::Kind::kLink) continue;
    const Package& package = packages.emplace_back(path, lock.PackageAt(path)).second;
    if (is_incomplete(path, package)) {
      source.Expect({package.manifest.name, package.manifest.version, is_transitive(package)});
    }
  }
  for (auto& [path, package] : packages) {
    if (is_incomplete(path, package)) {
      package = TRY(Complete(package, source, is_transitive(package)));
      were_complete = false;
    }
    const LockEntry& entry = lock.tree.entries.at(path);
    Node* node = planter.Plant(path, {.package = std::make_shared<Package>(std::move(package)),
                                      .is_bundled = entry.kind == LockEntry::Kind::kBundled,
                                      .is_shrinkwrapped = entry.from_shrinkwrap});
    if (node == nullptr) continue;
    node->is_stale = !node->IsCarried() && (options.stale.contains(node->name) ||
                                            options.stale.contains(entry.manifest.name));
  }
  return were_complete;
}

}  // namespace

Result<bool> PlacePins(Graph& tree, std::string_view lockfile, const ProjectFiles& files,
                       PackageSource& source, const PinOptions& options) {
  const Lockfile lock = TRY(Lockfile::Parse(lockfile).While("the lockfile"));
  Planter planter(tree, tree.root());
  const bool is_current = TRY(PlaceFolders(tree, lock, files, planter));
  const bool is_complete = TRY(PlacePackages(tree, lock, source, options, planter));
  for (const auto& [path, entry] : lock.tree.entries) {
    Node* target = entry.kind == LockEntry::Kind::kLink ? planter.At(entry.resolved) : nullptr;
    if (target == nullptr || target->link != nullptr) continue;
    planter.Plant(path, {.package = target->package, .link = target});
  }
  for (const auto& [path, entry] : lock.tree.entries) {
    if (Node* node = planter.At(path)) WaiveAbsentOptionals(*node, entry.manifest, options);
  }
  TraceCauses(tree);
  for (Node& node : tree.nodes()) WaiveOldConflicts(node);
  return is_current && is_complete;
}

Status PlaceContents(Graph& tree, Node& owner, const ArchiveContents& contents) {
  Planter planter(tree, owner);
  std::map<std::string, Node> nodes;
  if (contents.shrinkwrap) {
    const Lockfile lock = TRY(Lockfile::Parse(*contents.shrinkwrap).While("npm-shrinkwrap.json"));
    for (const auto& [path, entry] : lock.tree.entries) {
      if (entry.kind == LockEntry::Kind::kProject || entry.kind == LockEntry::Kind::kLink) continue;
      nodes[path] = {.package = std::make_shared<Package>(lock.PackageAt(path)),
                     .is_bundled = entry.kind == LockEntry::Kind::kBundled,
                     .is_shrinkwrapped = true};
    }
  }
  for (const auto& [path, text] : contents.bundled) {
    const JsonDocument json =
        TRY(ParseJsonExcerpt(text, kBundledFields).While(JoinPath(path, "package.json")));
    nodes[path] = {.package = std::make_shared<Package>(
                       Package::FromManifest(Manifest::FromJson(json.root()), json, json.root())),
                   .is_bundled = true};
  }
  for (auto& [path, node] : nodes) planter.Plant(path, std::move(node));
  return Ok{};
}

}  // namespace tidegate::npm
