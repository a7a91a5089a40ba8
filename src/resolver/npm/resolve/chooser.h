#pragma once

#include <list>
#include <unordered_map>
#include <unordered_set>

#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {

/// The folder of the project at `folder.path`, as the resolver sees it.
Node NodeOf(const ProjectFolder& folder, const OverrideRule* scope);

/// Chooses the release for a need together with its peers, which must all fit in one node_modules.
/// Each such group is worked out in a small graph of its own, whose root stands for the dependant.
class Chooser {
 public:
  Chooser(Graph& tree, PackageSource& source, const ProjectFiles& files)
      : tree_(tree), source_(source), files_(files) {}

  /// Null, with `need.failure` set, if the source has nothing for it.
  Result<Node*> Choose(Need& need);

 private:
  Graph& NewGroup(const Node& dependant);
  Result<std::optional<Node>> Fetch(Need& need);
  Result<Node*> FolderAt(const std::string& path, const Need& need);
  Result<Node*> Join(Graph& group, Node node, bool is_required);
  Status AddPeer(Graph& group, Need& need);
  bool CanMatter(const Need& optional_peer, Graph& group) const;

  Graph& tree_;
  PackageSource& source_;
  const ProjectFiles& files_;
  std::list<Graph> groups_;
  /// The last group that was begun for each dependant. Its next need may be chosen there already.
  std::unordered_map<const Node*, Graph*> latest_;
  /// The members of groups that no optional peer lies on the way to.
  std::unordered_set<const Node*> required_;
};

}  // namespace tidegate::npm
