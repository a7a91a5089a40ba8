#pragma once

// pnpm and yarn record which package depends on which, and leave the folders to the installer.

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "registry-mirror/npm/packument.h"
#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

class LockGraph {
 public:
  struct Node {
    /// Where the relative paths in its manifest start; nothing for a release.
    const std::optional<std::string>& Base() const { return original ? original->folder : folder; }

    LockEntry entry;
    /// Set for a folder of the project.
    std::optional<std::string> folder;
    /// Set for a copy of such a folder. It is laid out as a link wherever that finds the same.
    const Node* original = nullptr;
    /// By the name that code requires. A peer that has none shares its dependant's.
    std::map<std::string, const Node*, std::less<>> edges;
  };

  LockGraph() { Folder(""); }
  LockGraph(const LockGraph&) = delete;
  LockGraph& operator=(const LockGraph&) = delete;

  /// Nodes keep their addresses for as long as the graph lives.
  Node& Add(LockEntry entry);
  /// The one node for a clean path in the project.
  Node& Folder(const std::string& path);
  /// The folder that `relative` leads to from `base`, or a refusal of `name` if it is outside.
  Node& FolderOrRefusal(std::string_view name, std::string_view base, std::string_view relative);
  /// A new copy of the project's folder `folder`, whose package is `manifest`.
  Node& AddCopy(const Node& folder, Manifest manifest);

  const std::deque<Node>& nodes() const { return nodes_; }
  const std::map<std::string, Node*>& folders() const { return folders_; }

 private:
  std::deque<Node> nodes_;
  std::map<std::string, Node*> folders_;
};

/// The names of releases' peers, by name and version.
using PeerNames = std::map<std::pair<std::string, std::string>, std::vector<std::string>>;

/// Fills `tree` with a hoisted layout in which Node finds, for every edge, exactly its target.
/// Nodes that the project does not reach are set aside. Folders that `tree` already has stay.
Status LayOut(const LockGraph& graph, LockTree& tree, const PeerNames& unrecorded_peers = {});

// Where a lockfile and the registry both describe a release, and where only the registry does.

/// Corrects what the lockfile says of a release by what was published, and doubts the edges that
/// were not. Those that another tool added or removed on the project's orders stay as they are.
void AdoptPublished(const LockTree& tree, const ReleaseFacts& facts, LockEntry& entry);

/// Lays out again a tree that has kept its graph, so that each release shares its dependant's
/// peers.
Status LayOutWithPeers(LockTree& tree, const std::vector<const Manifest*>& published);

/// Whether an entry may be for another platform although the lockfile does not say so.
bool MayBeForAnotherPlatform(const LockTree& tree, const LockEntry& entry);

}  // namespace tidegate::npm
