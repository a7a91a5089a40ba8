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

}  // namespace tidegate::npm
