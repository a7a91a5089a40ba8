#include "resolver/npm/resolve/replacement.h"

#include <algorithm>

namespace tidegate::npm {
namespace {

/// Whether the project leads to `node` along needs that `counts`. The oldest need nearly always
/// does, so this is far quicker than a walk down from the project.
bool ProjectLeadsTo(Node& node, const NeedFilter& counts) {
  NodeSet seen;
  seen.Add(&node);
  for (std::vector<Need*> pending(node.needed_by.rbegin(), node.needed_by.rend());
       !pending.empty();) {
    const Need& need = *pending.back();
    pending.pop_back();
    if (!need.from->is_placed || !counts(need) || !seen.Add(need.from)) continue;
    if (need.from->is_project) return true;
    pending.insert(pending.end(), need.from->needed_by.rbegin(), need.from->needed_by.rend());
  }
  return false;
}

}  // namespace

bool CanReplace(const Node& current, const Node& newcomer, const Node* arriving) {
  if (current.IsCarried() || current.package->manifest.name != newcomer.package->manifest.name) {
    return false;
  }
  if (!current.needs.empty() && current.scope != newcomer.scope) return false;
  std::vector<Need*> objections = NeedsOn(current);
  std::erase_if(objections, [&](const Need* need) {
    return need->Accepts(newcomer) ||
           (arriving != nullptr && need->IsPeer() && need->from->parent == current.parent &&
            arriving->Child(need->from->name) != nullptr);
  });
  if (objections.empty()) return true;
  const std::vector<Node*> leaving = WithOwnDependencies(*objections.front()->to);
  return std::ranges::all_of(
      objections, [&](const Need* need) { return std::ranges::count(leaving, need->from) > 0; });
}

bool IsRedundant(const Node& node) {
  if (!node.is_placed || node.is_project || node.IsCarried() || node.parent->parent == nullptr) {
    return false;
  }
  const std::vector<Need*> needs = NeedsOn(node);
  if (needs.empty()) return true;
  const Node* above = node.parent->parent->Find(node.name);
  if (above == nullptr) return false;
  if (above->IsSameAs(node) && above->scope == node.scope) return true;
  return above->package->version >= node.package->version && CanReplace(node, *above);
}

std::vector<Node*> ExclusiveTo(const std::vector<Node*>& seeds, const NeedFilter& counts) {
  // Stopping at what the project needs anyway keeps the walk from covering the whole tree.
  NodeSet below;
  for (Node* seed : seeds) below.Add(seed);
  for (std::size_t i = 0; i < below.list().size(); ++i) {
    for (const Need& need : below.list()[i]->needs) {
      if (need.to == nullptr || below.Has(need.to) || !counts(need)) continue;
      if (!ProjectLeadsTo(*need.to, counts)) below.Add(need.to);
    }
  }
  NodeSet shared;
  const auto is_from_outside = [&](Need* need) { return !below.Has(need->from) && counts(*need); };
  for (Node* node : below.list()) {
    if (std::ranges::any_of(NeedsOn(*node), is_from_outside)) shared.Add(node);
  }
  for (std::size_t i = 0; i < shared.list().size(); ++i) {
    for (const Need& need : shared.list()[i]->needs) {
      if (below.Has(need.to) && counts(need)) shared.Add(need.to);
    }
  }
  std::vector<Node*> exclusive = below.list();
  std::erase_if(exclusive, [&](const Node* node) { return shared.Has(node); });
  return exclusive;
}

std::vector<Node*> WithOwnDependencies(Node& node) {
  return ExclusiveTo({&node}, [&](const Need& need) { return need.to != &node && need.IsMet(); });
}

NodeSet PeersBelow(Node& node) {
  NodeSet peers;
  peers.Add(&node);
  for (std::size_t i = 0; i < peers.list().size(); ++i) {
    for (const Need& need : peers.list()[i]->needs) {
      if (need.IsPeer() && need.to != nullptr && need.IsMet()) peers.Add(need.to);
    }
  }
  return peers;
}

std::vector<Need*> PeerGroupEntries(Node& node) {
  std::vector<Need*> entries;
  NodeSet above;
  above.Add(&node);
  for (std::size_t i = 0; i < above.list().size(); ++i) {
    for (Need* need : NeedsOn(*above.list()[i])) {
      if (!need->IsMet()) continue;
      if (need->IsPeer() && !need->from->is_project) {
        above.Add(need->from);
      } else {
        entries.push_back(need);
      }
    }
  }
  return entries;
}

bool IsProjectsOwn(const Need& need) {
  const auto is_from_project = [](const Need* each) { return each->from->is_project; };
  return need.from->is_project ||
         (need.IsPeer() && std::ranges::any_of(PeerGroupEntries(*need.from), is_from_project));
}

}  // namespace tidegate::npm
