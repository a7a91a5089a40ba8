#include "resolver/npm/resolve/node.h"

#include <algorithm>

#include "core/text.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {
namespace {

/// npm looks only at the version, so one package's alias could stand in for what another asks for.
/// Here only a peer, or the project's own choice, may be another package than the one named.
bool AcceptsName(const Need& need, const Node& node) {
  const std::string& alias = need.demand->spec->alias_of;
  const std::string& actual = node.package->manifest.name;
  if (!alias.empty()) return actual == alias;
  if (actual == need.name || (node.link != nullptr && node.link->is_project)) return true;
  if (need.from->is_project) return false;
  return need.IsPeer() || node.IsCarried() ||
         (node.is_placed && node.parent->is_project && node.parent->NeedFor(node.name) != nullptr);
}

/// One copy cannot obey two sets of overrides unless one set lies inside the other.
bool AcceptsScope(const Need& need, const Node& node) {
  return need.IsPeer() || node.is_pinned || node.package->manifest.dependencies.empty() ||
         need.scope->IsWithin(node.scope) || node.scope->IsWithin(need.scope);
}

/// A rule for some versions leaves the others alone.
bool EscapesRule(const Need& need, const Node& node) {
  const Package& package = *node.package;
  if (need.rule == nullptr || !package.version) return false;
  const bool is_spared =
      node.IsCarried() || (need.rule->versions && !need.rule->versions->Includes(*package.version));
  return is_spared && Satisfies(package.manifest.version, need.declared->spec);
}

}  // namespace

bool Need::Accepts(const Node& node) const {
  if (!demand->spec) return false;
  if (!demand->spec->IsFromRegistry()) return node.link != nullptr && Folder() == node.link->path;
  if (!AcceptsName(*this, node) || !AcceptsScope(*this, node)) return false;
  if (!demand->range) return true;
  const std::optional<Version>& version = node.package->version;
  return (version && demand->range->Includes(*version)) || EscapesRule(*this, node);
}

bool Need::IsMet() const {
  if (to == nullptr) return declared->IsOptional();
  const bool holds_own_peer = IsPeer() && to->parent == from && !from->is_project;
  return !holds_own_peer && Accepts(*to);
}

std::optional<std::string> Need::Folder() const {
  if (!demand->spec || demand->spec->kind != Spec::Kind::kFolder) return std::nullopt;
  const bool is_override = rule != nullptr && !rule->replacement.empty();
  const std::string& relative = demand->spec->selector;
  if ((!from->is_project && !is_override) || relative.starts_with('~')) return std::nullopt;
  return OwnFolder(is_override ? "" : from->path, relative);
}

Request Need::ToRequest() const {
  // What an override brings in is the project's own choice.
  const bool is_replaced = rule != nullptr && demand->spec && !demand->spec->alias_of.empty() &&
                           demand->text != declared->spec;
  return {std::string(name), demand->text, !from->is_project && !is_replaced};
}

Need* Node::NeedFor(std::string_view dependency) {
  const auto found = std::ranges::lower_bound(needs, dependency, {}, &Need::name);
  return found != needs.end() && found->name == dependency ? &*found : nullptr;
}

Node* Node::Child(std::string_view child) const {
  const auto found = children.find(child);
  return found == children.end() ? nullptr : found->second;
}

Node* Node::Find(std::string_view dependency) const {
  for (const Node* folder = this; folder != nullptr; folder = folder->parent) {
    if (Node* found = folder->Child(dependency)) return found;
  }
  return nullptr;
}

bool Node::IsWithin(const Node& ancestor) const {
  const Node* folder = this;
  while (folder != nullptr && folder != &ancestor) folder = folder->parent;
  return folder != nullptr;
}

bool Node::IsSameAs(const Node& other) const {
  if (name != other.name || link != other.link) return false;
  return package->manifest.name == other.package->manifest.name &&
         package->manifest.version == other.package->manifest.version;
}

Node& Node::DeepestHomeFor(std::string_view dependency) {
  Node* folder = this;
  for (; folder->parent != nullptr; folder = folder->parent) {
    const Need* need = folder->NeedFor(dependency);
    if (need == nullptr || !need->IsPeer()) break;
  }
  return *folder;
}

DependencyPaths<const Node*> PathsToNodes() {
  using Paths = DependencyPaths<const Node*>;
  return Paths([](const Node* node) -> Paths::Step {
    if (node->is_project) return {node->path};
    if (node->cause == nullptr) return {node->path.empty() ? "" : node->package->ToString()};
    return {node->package->ToString(), node->cause->from};
  });
}

namespace {

std::string Describe(const Need& need) {
  DependencyPath chain = PathsToNodes().To(need.from);
  chain.insert(chain.begin(), "the project");
  return fmt::format("{} needs {}@{}{}", Join(chain, " > "), need.name, need.demand->text,
                     need.IsPeer() ? " as a peer" : "");
}

/// The need that keeps `rival` where it is: the project's own if there is one.
const Need* ReasonFor(const Node& rival) {
  const Need* own = rival.parent->NeedFor(rival.name);
  return own != nullptr && own->Accepts(rival) ? own : rival.cause;
}

}  // namespace

std::string DescribeConflict(const Need& need, const Node* rival) {
  if (rival == nullptr) return Describe(need) + ", and there is no place for it";
  const Need* reason = ReasonFor(*rival);
  return fmt::format("{}, but {}, which is {}", Describe(need),
                     reason != nullptr ? Describe(*reason) : "the lockfile pins another",
                     rival->package->ToString());
}

Error ConflictError(const Need& need, const Node* rival) {
  return Error(Code::kUnavailable, "the dependencies conflict over {}: {}", need.name,
               DescribeConflict(need, rival))
      .Hint(fmt::format(
          R"(choose versions that agree, settle {} under "overrides" in package.json, or leave )"
          "peers unchecked with legacy-peer-deps=true in .npmrc",
          need.name));
}

}  // namespace tidegate::npm
