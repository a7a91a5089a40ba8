#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {

/// How a package would go into one node_modules.
enum class Fit : std::uint8_t {
  kConflict,
  kFree,     ///< Nothing has that name there.
  kKeep,     ///< What is there will do.
  kReplace,  ///< What is there should give way.
};

/// A package chosen for a need, on its way into the tree.
struct Arrival {
  /// The need that began the group of peers.
  const Need& Entry() const { return with != nullptr ? with->Entry() : *need; }
  /// The deepest folder whose node_modules could serve it.
  Node& DeepestHome() const;

  const Need* need;
  /// It lies in a graph of its own, beside the peers that were chosen with it.
  Node* node;
  /// The arrival whose peer it is.
  const Arrival* with = nullptr;
};

struct FitReport {
  /// For the package by itself, and for it with all its peers.
  Fit alone = Fit::kConflict;
  Fit with_peers = Fit::kConflict;
  /// The first need that was blocked, and by what, if by one package.
  const Need* blocked = nullptr;
  const Node* rival = nullptr;
};

/// How often the package at each path has been replaced. Two groups of peers can push each other
/// out for ever, so a place that has changed hands too often is no longer given up.
using Turnover = std::map<std::string, int, std::less<>>;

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
