#include "resolver/npm/resolve/graph.h"

#include <algorithm>

#include "core/npm/install_path.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

void Point(Need& need) {
  need.to = need.from->Find(need.name);
  if (need.to != nullptr) need.to->needed_by.push_back(&need);
}

bool IsObsolete(const Need* need) {
  return !need->from->is_placed;
}

}  // namespace

std::vector<Need*> NeedsOn(const Node& node) {
  std::vector<Need*> needs = node.needed_by;
  std::erase_if(needs, IsObsolete);
  return needs;
}

const Demand* GraphRules::DemandFor(const std::string& text) {
  const auto [found, is_new] = demands.try_emplace(text);
  Demand& demand = found->second;
  if (!is_new) return &demand;
  demand.text = text;
  if (Result<Spec> spec = Spec::Parse(text)) {
    if (spec->IsFromRegistry() && !spec->TakesAnyVersion()) {
      demand.range = Range::Parse(spec->selector);
    }
    demand.spec = *std::move(spec);
  }
  return &demand;
}

bool NodeSet::Add(Node* node) {
  const bool is_new = members_.insert(node).second;
  if (is_new) list_.push_back(node);
  return is_new;
}

Graph::Graph(GraphRules& rules, Node root) : rules_(rules) {
  root.is_project = true;
  Node& added = Adopt(std::move(root));
  folders_[added.path] = &added;
}

Node& Graph::Adopt(Node node) {
  Node& added = nodes_.emplace_back(std::move(node));
  added.is_placed = true;
  if (added.link != nullptr) return added;
  added.needs.reserve(added.package->manifest.dependencies.size());
  for (const auto& [name, declared] : added.package->manifest.dependencies) {
    if (rules_.ignores_peers && declared.IsPeer()) continue;
    Need& need =
        added.needs.emplace_back(Need{.from = &added, .name = name, .declared = &declared});
    ApplyOverrides(need);
    Point(need);
    names_[name].needs.push_back(&need);
  }
  return added;
}

void Graph::ApplyOverrides(Need& need) {
  const OverrideRule* scope = need.from->scope;
  need.rule = scope->Match(need.name, need.declared->spec);
  const bool is_replaced = need.rule != nullptr && !need.rule->replacement.empty();
  need.demand = rules_.DemandFor(is_replaced ? need.rule->replacement : need.declared->spec);
  need.scope = need.rule != nullptr ? need.rule->ScopeBelow() : scope;
}

void Graph::Repoint(std::string_view name) {
  std::vector<Need*>& needs = names_[name].needs;
  for (const Need* need : needs) {
    if (need->to != nullptr) need->to->needed_by.clear();
  }
  std::erase_if(needs, IsObsolete);
  for (Need* need : needs) Point(*need);
}

Node& Graph::AddFolder(Node folder) {
  std::string_view above = ParentOf(folder.path);
  while (FolderAt(above) == nullptr) above = ParentOf(above);
  folder.parent = FolderAt(above);
  folder.is_project = true;
  Node& added = Adopt(std::move(folder));
  for (const auto& [path, other] : folders_) {
    if (other->parent == added.parent && IsWithin(path, added.path)) other->parent = &added;
  }
  folders_[added.path] = &added;
  return added;
}

Node* Graph::FolderAt(std::string_view path) const {
  const auto found = folders_.find(path);
  return found == folders_.end() ? nullptr : found->second;
}

Node& Graph::Place(Node node, Node& parent) {
  node.parent = &parent;
  node.path = PathInNodeModules(parent.path, node.name);
  if (Node* old = parent.Child(node.name)) {
    for (Node* other : NodesNamed(node.name)) {
      if (other->link == old) Remove(*other);
    }
    const auto& own = node.package->manifest.dependencies;
    for (const auto& [name, child] : std::map(old->children)) {
      const auto declared = own.find(child->name);
      const bool is_peer = declared != own.end() && declared->second.IsPeer();
      if (node.link != nullptr || child->IsCarried() || is_peer) Remove(*child);
    }
    node.children = std::exchange(old->children, {});
    old->is_placed = false;
  }
  Node& added = Adopt(std::move(node));
  for (const auto& [name, child] : added.children) child->parent = &added;
  parent.children[added.name] = &added;
  names_[added.name].nodes.push_back(&added);
  Repoint(added.name);
  return added;
}

void Graph::Remove(Node& node) {
  if (!node.is_placed) return;
  node.is_placed = false;
  while (!node.children.empty()) Remove(*node.children.begin()->second);
  if (node.is_project) return;
  node.parent->children.erase(node.name);
  Repoint(node.name);
}

void Graph::SpreadScope(const Need& need) {
  for (std::vector<const Need*> pending = {&need}; !pending.empty();) {
    const Need& next = *pending.back();
    pending.pop_back();
    if (next.to == nullptr) continue;
    Node& node = next.to->link != nullptr ? *next.to->link : *next.to;
    if (node.scope == next.scope || !next.scope->IsWithin(node.scope) || &node == &root() ||
        !next.IsMet()) {
      continue;
    }
    node.scope = next.scope;
    for (Need& below : node.needs) {
      ApplyOverrides(below);
      pending.push_back(&below);
    }
  }
}

std::vector<Node*> Graph::NodesNamed(std::string_view name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) return {};
  std::vector<Node*> nodes = found->second.nodes;
  std::erase_if(nodes, [](const Node* node) { return !node->is_placed; });
  return nodes;
}

std::vector<Need*> Graph::NeedsNamed(std::string_view name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) return {};
  std::vector<Need*> needs = found->second.needs;
  std::erase_if(needs, IsObsolete);
  return needs;
}

NodeSet Graph::Reach(const NeedFilter& follows) {
  NodeSet reached;
  reached.Add(&root());
  for (std::size_t i = 0; i < reached.list().size(); ++i) {
    const Node& node = *reached.list()[i];
    if (node.link != nullptr) reached.Add(node.link);
    for (const Need& need : node.needs) {
      if (need.to != nullptr && follows(need)) reached.Add(need.to);
    }
  }
  return reached;
}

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
