#include "resolver/npm/lockfiles/lock_graph.h"

#include <algorithm>
#include <set>

#include "core/npm/install_path.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/npm/lockfiles/folder_copies.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/selection.h"

namespace tidegate::npm {
namespace {

using Node = LockGraph::Node;

/// A folder that has a node_modules of its own.
struct Place {
  std::string path;
  const Node* node;
  /// The next one that Node searches.
  Place* parent;
  std::map<std::string_view, const Node*> children;
  /// Names that something here or below has found further up. A child would hide them.
  std::set<std::string_view> passing;

  std::size_t Depth() const { return parent == nullptr ? 0 : parent->Depth() + 1; }
};

Place* HolderOf(Place& from, std::string_view name) {
  Place* place = &from;
  while (place != nullptr && !place->children.contains(name)) place = place->parent;
  return place;
}

void KeepVisible(Place& from, const Place* holder, std::string_view name) {
  for (Place* place = &from; place != holder; place = place->parent) place->passing.insert(name);
}

/// Breadth first, so a package's own node_modules is empty when its turn comes, and can always
/// take what fits nowhere higher.
class Hoister {
 public:
  Hoister(LockTree& tree, const PeerNames& unrecorded_peers, const PathSet& copied)
      : tree_(tree), unrecorded_peers_(unrecorded_peers), copied_(copied) {}

  Status Run(const LockGraph& graph) && {
    for (const auto& [path, node] : graph.folders()) AddFolder(path, *node);
    for (std::size_t next = 0; next < places_.size();) {
      Place& place = places_[next++];
      TRY(CleanPath(place.path).While("laying out node_modules"));
      TRY(CheckPackageCount(tree_.entries.size()));
      ProvideAll(place);
    }
    for (const Node& node : graph.nodes()) {
      if (!node.Base() && !placed_.contains(&node)) SetAside(tree_, node.entry);
    }
    return Ok{};
  }

 private:
  void AddFolder(const std::string& path, const Node& node) {
    // They come sorted, so those that hold it are already there.
    Place* parent = nullptr;
    for (std::string_view above = path; parent == nullptr && !above.empty();) {
      above = ParentOf(above);
      if (const auto found = folders_.find(above); found != folders_.end()) parent = found->second;
    }
    folders_[path] = &places_.emplace_back(Place{path, &node, parent});
    tree_.entries.try_emplace(path, node.entry);
  }

  std::vector<std::string_view> PeersOf(const Node& node) const {
    const Manifest& manifest = node.entry.manifest;
    std::vector<std::string_view> names;
    for (const auto& [name, dependency] : manifest.dependencies) {
      if (dependency.IsPeer()) names.emplace_back(name);
    }
    const auto more = unrecorded_peers_.find({manifest.name, manifest.version});
    if (more != unrecorded_peers_.end()) {
      names.insert(names.end(), more->second.begin(), more->second.end());
    }
    return names;
  }

  /// The folder itself, for a copy that a link stands in for.
  const Node& Installed(const Node& node) const {
    return *(node.original != nullptr && !copied_.contains(*node.Base()) ? node.original : &node);
  }

  void ProvideAll(Place& place) {
    begun_.clear();
    done_.clear();
    for (const auto& [name, target] : place.node->edges) Provide(place, name, *target, 0);
    for (const std::string_view name : PeersOf(*place.node)) {
      if (const Place* holder = HolderOf(place, name)) KeepVisible(place, holder, name);
    }
  }

  void Provide(Place& from, std::string_view name, const Node& wanted, int nesting) {
    if (!begun_.insert(name).second) return;
    const Node& target = Installed(wanted);
    if (!IsFolderName(name)) {
      LockEntry refused{.manifest = {.name = std::string(name)}};
      Refuse(refused, target.entry.manifest.name, {"an alias that is not a package's name"});
      SetAside(tree_, std::move(refused));
      return;
    }
    const std::size_t least_depth = DepthOfPeers(from, target, nesting);
    Place* holder = HolderOf(from, name);
    if (holder == nullptr || holder->children.at(name) != &target ||
        holder->Depth() < least_depth) {
      holder = &from;
      for (Place* above = from.parent;
           above != nullptr && above->Depth() >= least_depth && !above->children.contains(name) &&
           !above->passing.contains(name);
           above = above->parent) {
        holder = above;
      }
      Put(*holder, name, target);
    }
    if (&target != &wanted) {
      tree_.entries.at(PathInNodeModules(holder->path, name)).shared_peers =
          PeersIn(wanted.entry.manifest);
    }
    KeepVisible(from, holder, name);
    done_.insert(name);
  }

  /// A package must share the very copy of a peer that its dependant has, so it may go no higher.
  std::size_t DepthOfPeers(Place& from, const Node& target, int nesting) {
    constexpr int kLongestPeerChain = 64;
    std::size_t depth = 0;
    if (target.folder || nesting > kLongestPeerChain) return depth;
    for (const std::string_view name : PeersOf(target)) {
      if (const auto own = from.node->edges.find(name); own != from.node->edges.end()) {
        Provide(from, own->first, *own->second, nesting + 1);
        if (!done_.contains(name)) continue;
      }
      const Place* holder = HolderOf(from, name);
      const auto pinned = target.edges.find(name);
      if (holder == nullptr || (pinned != target.edges.end() &&
                                &Installed(*pinned->second) != holder->children.at(name))) {
        continue;
      }
      KeepVisible(from, holder, name);
      depth = std::max(depth, holder->Depth());
    }
    return depth;
  }

  void Put(Place& holder, std::string_view name, const Node& node) {
    holder.children[name] = &node;
    placed_.insert(&node);
    const std::string path = PathInNodeModules(holder.path, name);
    // A copy inside a copy of itself could repeat for ever; a link ends the cycle.
    std::optional<std::string> link = node.folder;
    for (const Place* above = &holder; above != nullptr && !link; above = above->parent) {
      if (above->node == &node) link = above->path;
    }
    if (link) {
      tree_.entries[path] = {.kind = LockEntry::Kind::kLink,
                             .manifest = {.name = std::string(name)},
                             .resolved = *link};
    } else {
      LockEntry& entry = tree_.entries[path] = node.entry;
      if (node.original != nullptr) entry.doubted = tree_.entries.at(*node.Base()).doubted;
      places_.push_back({path, &node, &holder});
    }
  }

  LockTree& tree_;
  const PeerNames& unrecorded_peers_;
  const PathSet& copied_;
  std::deque<Place> places_;
  std::map<std::string_view, Place*> folders_;
  std::set<const Node*> placed_;
  /// The edges of the place whose turn it is.
  std::set<std::string_view> begun_;
  std::set<std::string_view> done_;
};

/// The folders of which some copy has a dependency that the folder itself has otherwise, or lacks.
PathSet FoldersUnlikeTheirCopies(const LockGraph& graph) {
  PathSet folders;
  for (const Node& node : graph.nodes()) {
    if (node.original == nullptr) continue;
    const std::vector<std::string> peers = PeersIn(node.entry.manifest);
    for (const auto& [name, target] : node.edges) {
      const auto own = node.original->edges.find(name);
      if (own == node.original->edges.end() ? std::ranges::count(peers, name) == 0
                                            : own->second != target) {
        folders.insert(*node.Base());
      }
    }
  }
  return folders;
}

}  // namespace

Node& LockGraph::AddCopy(const Node& folder, Manifest manifest) {
  Node& copy = Add({.kind = LockEntry::Kind::kCopy,
                    .manifest = std::move(manifest),
                    .resolved = folder.folder.value()});
  copy.original = &folder;
  return copy;
}

Node& LockGraph::Add(LockEntry entry) {
  return nodes_.emplace_back(Node{.entry = std::move(entry)});
}

Node& LockGraph::Folder(const std::string& path) {
  Node*& node = folders_[path];
  if (node == nullptr) {
    node = &Add(
        {.kind = LockEntry::Kind::kProject, .manifest = {.name = std::string(BaseName(path))}});
    node->folder = path;
  }
  return *node;
}

Node& LockGraph::FolderOrRefusal(std::string_view name, std::string_view base,
                                 std::string_view relative) {
  if (const std::optional<std::string> path = OwnFolder(base, relative)) return Folder(*path);
  Node& node = Add({.manifest = {.name = std::string(name)}});
  Refuse(node.entry, relative, OutsideOrigin());
  return node;
}

Status LayOut(const LockGraph& graph, LockTree& tree, const PeerNames& unrecorded_peers) {
  TRY(CheckPackageCount(graph.nodes().size()));
  const auto given = tree.entries;
  PathSet copied = FoldersUnlikeTheirCopies(graph);
  // Each round settles one more link of a chain of folders.
  constexpr int kMostRounds = 16;
  for (int round = 0;; ++round) {
    TRY(Hoister(tree, unrecorded_peers, copied).Run(graph));
    if (!AddFoldersToCopy(tree, copied)) return Ok{};
    if (round == kMostRounds) {
      for (const auto& [path, node] : graph.folders()) copied.insert(path);
    }
    tree.entries = given;
  }
}

namespace {

void MergeDependencies(const LockTree& tree, const Manifest& published, Manifest& locked) {
  for (const auto& [name, dependency] : published.dependencies) {
    const auto edge = locked.dependencies.find(name);
    if (edge != locked.dependencies.end()) {
      edge->second.spec = dependency.spec;
    } else if (dependency.kind == Dependency::Kind::kRegular && !tree.overrides.contains(name) &&
               std::ranges::count(published.bundled, name) == 0) {
      locked.dependencies[name] = dependency;
    }
  }
}

}  // namespace

void AdoptPublished(const LockTree& tree, const ReleaseFacts& facts, LockEntry& entry) {
  const Manifest& published = facts.manifest;
  Manifest& locked = entry.manifest;
  if (IsNpmFormat(tree.format)) {
    for (const auto& [name, dependency] : published.dependencies)
      locked.dependencies[name] = dependency;
    DoubtUndeclared(tree, published.dependencies, entry);
  } else if (!tree.has_rewritten_manifests) {
    MergeDependencies(tree, published, locked);
    DoubtUndeclared(tree, DeclaredDependencies(facts.record.root()), entry);
    // yarn adds it to each package that has a script which mentions it.
    if (tree.format == LockFormat::kYarnBerry) {
      ConfirmDeclared(tree, {{"node-gyp", {"*"}}}, entry);
    }
  }
  locked.bundled = published.bundled;
  if (locked.libc.empty()) locked.libc = published.libc;
  if (tree.format == LockFormat::kPackageLock) return;
  if (locked.os.empty()) locked.os = published.os;
  if (locked.cpu.empty()) locked.cpu = published.cpu;
}

Status LayOutWithPeers(LockTree& tree, const std::vector<const Manifest*>& published) {
  PeerNames peers;
  for (const Manifest* manifest : published) {
    for (const auto& [name, dependency] : manifest->dependencies) {
      if (dependency.IsPeer()) peers[{manifest->name, manifest->version}].push_back(name);
    }
  }
  LockTree again = tree;
  std::erase_if(again.entries,
                [](const auto& each) { return each.second.kind != LockEntry::Kind::kProject; });
  TRY(LayOut(*tree.graph, again, peers));
  ComputeGroups(again);
  tree = std::move(again);
  return Ok{};
}

bool MayBeForAnotherPlatform(const LockTree& tree, const LockEntry& entry) {
  if (!entry.optional || tree.format == LockFormat::kPackageLock) return false;
  // bun and older pnpm record os and cpu, but not libc.
  return !RecordsPlatforms(tree.format) ||
         (entry.manifest.libc.empty() && Contains(entry.manifest.name, "musl"));
}

}  // namespace tidegate::npm
