#include "resolver/npm/lockfiles/isolated_layout.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/npm/install_path.h"
#include "resolver/npm/lockfiles/folder_copies.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"

namespace tidegate::npm {
namespace {

/// The entry that has the dependencies of the one at `path`, unless that is a plain link.
const std::string* PackageAt(const LockTree& tree, std::string_view path) {
  const auto& [place, entry] = *tree.entries.find(path);
  if (entry.kind != LockEntry::Kind::kLink) return &place;
  return entry.shared_peers.empty() ? nullptr : &entry.resolved;
}

/// The peers of the package at `path` that `dependant` has too.
std::vector<std::string> PeersGiven(const LockTree& tree, const std::string& dependant,
                                    const std::string& path) {
  std::vector<std::string> peers = PeersIn(tree.entries.at(path).manifest);
  std::erase_if(peers, [&](const std::string& name) {
    return !tree.entries.at(dependant).manifest.dependencies.contains(name) ||
           tree.Resolve(dependant, name).empty();
  });
  return peers;
}

bool SharesAllPeers(const LockTree& tree) {
  for (const auto& [path, dependant] : tree.entries) {
    for (const Edge& edge : tree.EdgesFrom(path)) {
      const std::string* package = edge.to.empty() ? nullptr : PackageAt(tree, edge.to);
      if (package == nullptr || dependant.kind == LockEntry::Kind::kBundled) continue;
      for (const std::string& peer : PeersGiven(tree, path, *package)) {
        if (tree.Resolve(path, peer) != tree.Resolve(*package, peer)) return false;
      }
    }
  }
  return true;
}

/// A package has one node for each set of peers that a dependant gives it. Those get no edge, so
/// that the layout has it share them; the rest keep what the lockfile has.
class GraphOfTree {
 public:
  GraphOfTree(const LockTree& tree, LockGraph& graph) : tree_(tree), graph_(graph) {}

  Status Fill() && {
    for (const auto& [path, entry] : tree_.entries) {
      if (entry.kind != LockEntry::Kind::kProject) continue;
      graph_.Folder(path).entry = entry;
      pending_.push_back({&graph_.Folder(path), path});
    }
    while (!pending_.empty()) {
      TRY(CheckPackageCount(graph_.nodes().size()));
      const Unconnected next = std::move(pending_.back());
      pending_.pop_back();
      Connect(next);
    }
    for (const auto& [path, entry] : tree_.entries) AddIfUnreached(path, entry);
    return Ok{};
  }

 private:
  struct Unconnected {
    LockGraph::Node* node;
    std::string path;
    std::vector<std::string> given;
  };

  void Connect(const Unconnected& from) {
    for (const Edge& edge : tree_.EdgesFrom(from.path)) {
      if (edge.to.empty() || std::ranges::count(from.given, edge.name) > 0) continue;
      const LockEntry& entry = tree_.entries.find(edge.to)->second;
      if (entry.kind == LockEntry::Kind::kBundled) continue;
      const std::string* package = PackageAt(tree_, edge.to);
      from.node->edges[std::string(edge.name)] =
          package == nullptr ? &graph_.Folder(entry.resolved) : NodeFor(from.path, *package);
    }
  }

  const LockGraph::Node* NodeFor(const std::string& dependant, const std::string& path) {
    std::vector<std::string> given = PeersGiven(tree_, dependant, path);
    LockGraph::Node*& node = nodes_[path][given];
    if (node != nullptr) return node;
    const LockEntry& entry = tree_.entries.at(path);
    node =
        entry.IsOwn() ? &graph_.AddCopy(graph_.Folder(path), entry.manifest) : &graph_.Add(entry);
    pending_.push_back({node, path, std::move(given)});
    return node;
  }

  /// Members are linked at the top, and anything else is set aside to be judged.
  void AddIfUnreached(const std::string& path, const LockEntry& entry) {
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    if (entry.kind == LockEntry::Kind::kLink) {
      if (place && place->owner.empty())
        graph_.Folder("").edges.emplace(place->name, &graph_.Folder(entry.resolved));
    } else if (!entry.IsOwn() && entry.kind != LockEntry::Kind::kBundled &&
               !nodes_.contains(path)) {
      graph_.Add(entry);
    }
  }

  const LockTree& tree_;
  LockGraph& graph_;
  std::map<std::string, std::map<std::vector<std::string>, LockGraph::Node*>> nodes_;
  std::vector<Unconnected> pending_;
};

/// What an archive carries goes wherever its release now is.
void RestoreBundles(const LockTree& before, LockTree& tree) {
  const auto release_of = [](const LockEntry& entry) {
    return entry.manifest.name + "@" + entry.manifest.version;
  };
  std::multimap<std::string, std::pair<std::string, const LockEntry*>> by_carrier;
  for (const auto& [path, entry] : before.entries) {
    if (entry.kind != LockEntry::Kind::kBundled) continue;
    for (const std::string_view folder : LookupFolders(path)) {
      const auto carrier = before.entries.find(folder);
      if (carrier == before.entries.end() || carrier->second.kind == entry.kind) continue;
      by_carrier.emplace(release_of(carrier->second),
                         std::pair(path.substr(folder.size()), &entry));
      break;
    }
  }
  decltype(tree.entries) bundled;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kRegistry || entry.left_out) continue;
    for (auto [each, last] = by_carrier.equal_range(release_of(entry)); each != last; ++each)
      bundled.emplace(path + each->second.first, *each->second.second);
  }
  tree.entries.merge(bundled);
}

}  // namespace

Status SharePeersWithDependants(LockTree& tree) {
  if (SharesAllPeers(tree)) return Ok{};
  const LockTree before = tree;
  LockGraph graph;
  TRY(GraphOfTree(before, graph).Fill());
  tree.entries.clear();
  TRY(LayOut(graph, tree));
  RestoreBundles(before, tree);
  return CheckPackageCount(tree.entries.size());
}

}  // namespace tidegate::npm
