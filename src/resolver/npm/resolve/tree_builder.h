#pragma once

#include <set>
#include <unordered_set>

#include "resolver/npm/resolve/chooser.h"
#include "resolver/npm/resolve/placer.h"

namespace tidegate::npm {

/// Meets the needs in a tree, taking packages in npm's order: shallowest first, then by path.
class TreeBuilder {
 public:
  TreeBuilder(Graph& tree, PackageSource& source, const ProjectFiles& files)
      : tree_(tree), source_(source), chooser_(tree, source, files), placer_(tree) {}

  /// Afterwards every need that the root leads to is met, is waived or has its failure.
  Status Run();

 private:
  struct Turn {
    bool operator<(const Turn& other) const;
    std::size_t depth;
    Node* node;
  };

  Status CheckLimits(const Turn& turn);
  void Enqueue(Node& node);
  Status Visit(Node& node);
  Status OpenArchive(Node& node);
  std::vector<Need*> OpenNeeds(Node& node) const;

  Graph& tree_;
  PackageSource& source_;
  Chooser chooser_;
  Placer placer_;
  std::multiset<Turn> queue_;
  std::unordered_set<const Node*> opened_;
  /// The needs for which a stale pin has been chosen again.
  std::unordered_set<const Need*> renewed_;
};

}  // namespace tidegate::npm
