#pragma once

#include <vector>

#include "resolver/npm/resolve/fit.h"

namespace tidegate::npm {

/// Puts chosen packages into the tree, each as high as it and its peers can go, and takes out what
/// that makes redundant.
class Placer {
 public:
  explicit Placer(Graph& tree) : tree_(tree) {}

  /// Returns the nodes whose needs must now be looked at. A conflict among peers is an error if the
  /// project itself brought them in; deeper down, the losing need is waived, as npm waives it.
  Result<std::vector<Node*>> Place(Need& need, Node& chosen);

 private:
  Status PlaceWithPeers(Need& need, const Arrival& arrival);
  Status PlacePeers(Node& placed, const Arrival& arrival);
  Node& Put(const Arrival& arrival, Node& home);
  Node& Replace(Node& old, Node node);
  void RemoveCopiesBelow(const Node& placed);
  void RemoveRedundantWithin(const Node& folder);
  void RemoveIfRedundant(Node& node);
  void RemoveAll(const std::vector<Node*>& nodes);

  Graph& tree_;
  Turnover turnover_;
  std::vector<Node*> touched_;
};

}  // namespace tidegate::npm
