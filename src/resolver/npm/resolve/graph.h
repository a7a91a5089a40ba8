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

}  // namespace tidegate::npm
