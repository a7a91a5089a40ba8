#pragma once

// What may give way to what, and who would notice.

#include <vector>

#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {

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
