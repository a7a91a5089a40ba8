#pragma once

// pnpm and yarn record which package depends on which, and leave the folders to the installer.

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

class LockGraph {
 public:
  struct Node {
    LockEntry entry;
    /// Set for a folder of the project.
    std::optional<std::string> folder;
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

}  // namespace tidegate::npm
