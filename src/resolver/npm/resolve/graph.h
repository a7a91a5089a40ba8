#pragma once

#include <functional>
#include <list>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "resolver/npm/resolve/node.h"

namespace tidegate::npm {

/// What the graphs of one resolution share.
struct GraphRules {
  const Demand* DemandFor(const std::string& text);

  bool ignores_peers = false;
  std::unordered_map<std::string, Demand> demands;
};

/// Nodes in the order in which they were added, so that nothing depends on their addresses.
class NodeSet {
 public:
  bool Add(Node* node);
  bool Has(const Node* node) const { return members_.contains(node); }
  const std::vector<Node*>& list() const { return list_; }

 private:
  std::vector<Node*> list_;
  std::unordered_set<const Node*> members_;
};

using NeedFilter = std::function<bool(const Need&)>;

/// The needs for which Node finds `node`.
std::vector<Need*> NeedsOn(const Node& node);

/// A node_modules tree in which each need points to what Node would find. A node that is taken out
/// stays readable for as long as the graph lives.
class Graph {
 public:
  Graph(GraphRules& rules, Node root);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  Node& root() { return nodes_.front(); }
  GraphRules& rules() const { return rules_; }
  /// Every node that was ever added, oldest first.
  std::list<Node>& nodes() { return nodes_; }

  /// Adds a folder of the project, which lies in no node_modules.
  Node& AddFolder(Node folder);
  /// Null if there is none at that path.
  Node* FolderAt(std::string_view path) const;
  /// Puts `node` in the node_modules of `parent`. It takes over the place, and the nested packages,
  /// of one that was there.
  Node& Place(Node node, Node& parent);
  /// Takes it out, with all that lies in it.
  void Remove(Node& node);
  /// Brings the narrower overrides of `need` to bear on what it leads to, and on all below that.
  void SpreadScope(const Need& need);

  std::vector<Node*> NodesNamed(std::string_view name) const;
  std::vector<Need*> NeedsNamed(std::string_view name) const;
  /// All that the root leads to along links and the needs that `follows`, nearest first.
  NodeSet Reach(const NeedFilter& follows);

 private:
  struct Name {
    std::vector<Node*> nodes;
    std::vector<Need*> needs;
  };

  Node& Adopt(Node node);
  void ApplyOverrides(Need& need);
  void Repoint(std::string_view name);

  GraphRules& rules_;
  std::list<Node> nodes_;
  std::map<std::string_view, Node*> folders_;
  std::unordered_map<std::string_view, Name> names_;
};

// What may give way to what, and who would notice.

/// Whether all who use `current` would accept `newcomer`. Peers beside it that have a namesake
/// among the children of `arriving` are on their way out too, and are not asked.
bool CanReplace(const Node& current, const Node& newcomer, const Node* arriving = nullptr);

/// Whether a nested package can go because one further up would do as well.
bool IsRedundant(const Node& node);

/// `seeds` and what they lead to, less all that is needed from outside that set. Only the needs
/// that `counts` are looked at.
std::vector<Node*> ExclusiveTo(const std::vector<Node*>& seeds, const NeedFilter& counts);

/// `node` and all that only it needs.
std::vector<Node*> WithOwnDependencies(Node& node);

/// `node` and its peers, theirs, and so on.
NodeSet PeersBelow(Node& node);

/// The needs by which the groups of peers that include `node` come into the tree.
std::vector<Need*> PeerGroupEntries(Node& node);

/// Whether the project could settle a conflict over this need by changing its own dependencies.
bool IsProjectsOwn(const Need& need);

}  // namespace tidegate::npm
