#include "resolver/npm/resolve/chooser.h"

#include <algorithm>

#include "core/tree_path.h"
#include "resolver/npm/resolve/graph.h"
#include "resolver/npm/resolve/node.h"

namespace tidegate::npm {
namespace {

/// Bounds the recursion. The largest real groups have a few dozen members.
constexpr std::size_t kMostInGroup = 1000;

bool HasPeers(const Node& node) {
  return std::ranges::any_of(node.package->manifest.dependencies,
                             [](const auto& each) { return each.second.IsPeer(); });
}

}  // namespace

Node NodeOf(const ProjectFolder& folder, const OverrideRule* scope) {
  Package package = Package::FromManifest(folder.manifest, folder.json, folder.json.root());
  if (package.manifest.name.empty()) package.manifest.name = BaseName(folder.path);
  return {.package = std::make_shared<Package>(std::move(package)),
          .scope = scope,
          .path = folder.path};
}

Result<Node*> Chooser::Choose(Need& need) {
  if (Graph* latest = latest_[need.from]; latest != nullptr && !need.IsPeer()) {
    Node* member = latest->root().Child(need.name);
    if (member != nullptr && need.Accepts(*member)) return member;
  }
  std::optional<Node> node = TRY(Fetch(need));
  if (!node) return nullptr;
  if (need.IsOptionalPeer()) {
    // A copy that is already in the tree is better than one more version.
    for (const Node* copy : tree_.NodesNamed(need.name)) {
      if (!copy->IsCarried() && !copy->is_stale && copy->link == nullptr && need.Accepts(*copy) &&
          copy->IsWithin(need.from->parent != nullptr ? *need.from->parent : *need.from)) {
        node->package = copy->package;
        break;
      }
    }
  }
  if (!need.IsPeer() && !HasPeers(*node)) {
    latest_[need.from] = nullptr;
    Graph& alone = groups_.emplace_back(tree_.rules(), Node{.link = need.from});
    return &alone.Place(*std::move(node), alone.root());
  }

  // A peer must also suit the package that brought its dependant in.
  const Node* dependant = need.from;
  for (bool by_peer = need.IsPeer();
       by_peer && !dependant->is_project && dependant->cause != nullptr;) {
    by_peer = dependant->cause->IsPeer();
    dependant = dependant->cause->from;
  }
  Graph& group = NewGroup(*dependant);
  if (!need.IsPeer()) latest_[need.from] = &group;
  return Join(group, *std::move(node), !need.IsOptionalPeer());
}

Graph& Chooser::NewGroup(const Node& dependant) {
  Graph& group = groups_.emplace_back(tree_.rules(), Node{.package = dependant.package,
                                                          .scope = dependant.scope,
                                                          .cause = dependant.cause,
                                                          .path = dependant.path});
  group.root().is_project = dependant.is_project;
  return group;
}

Result<std::optional<Node>> Chooser::Fetch(Need& need) {
  Node node{.name = std::string(need.name), .scope = need.scope, .cause = &need};
  const Node* member = tree_.root().Child(need.name);
  if (const std::optional<std::string> path = need.Folder()) {
    node.link = TRY(FolderAt(*path, need));
  } else if (member != nullptr && member->link != nullptr && need.Accepts(*member)) {
    node.link = member->link;
  }
  node.package = node.link != nullptr ? node.link->package : source_.Choose(need.ToRequest());
  if (!node.package->failure) return node;
  need.failure = node.package;
  return std::nullopt;
}

Result<Node*> Chooser::FolderAt(const std::string& path, const Need& need) {
  if (Node* known = tree_.FolderAt(path)) return known;
  const std::optional<ProjectFolder> folder = TRY(ProjectFolder::Load(files_, path));
  if (folder) return &tree_.AddFolder(NodeOf(*folder, tree_.root().scope));
  return Error(Code::kBadInput, "the dependency {} names {}, which has no package.json", need.name,
               files_.NameOf(path))
      .Hint("correct the path, which starts from the package.json that gives it");
}

Result<Node*> Chooser::Join(Graph& group, Node node, bool is_required) {
  if (group.nodes().size() > kMostInGroup) {
    return Error(Code::kUnavailable, "{} belongs to a group of more than {} peers", node.name,
                 kMostInGroup)
        .Hint("leave peers unchecked with legacy-peer-deps=true in .npmrc");
  }
  Node& member = group.Place(std::move(node), group.root());
  if (is_required) required_.insert(&member);
  for (Need& need : member.needs) {
    if (!member.is_placed) break;
    if (need.IsPeer() && (need.to == nullptr || !need.IsMet())) TRY(AddPeer(group, need));
  }
  return &member;
}

Status Chooser::AddPeer(Graph& group, Need& need) {
  const bool is_required = required_.contains(need.from) && !need.IsOptionalPeer();
  if (need.to == nullptr) {
    if (need.IsOptionalPeer() && !CanMatter(need, group)) return Ok{};
    // The dependant's own word on this name comes first. The peer's is taken if it suits both.
    Need* own = group.root().NeedFor(need.name);
    std::optional<Node> node = TRY(Fetch(own != nullptr ? *own : need));
    if (!node) return Ok{};
    if (own != nullptr && !need.Accepts(*node)) {
      std::optional<Node> other = TRY(Fetch(need));
      if (other && own->Accepts(*other)) node = std::move(other);
    }
    const Node* member = TRY(Join(group, *std::move(node), is_required));
    if (need.IsMet() || !need.from->is_placed || !required_.contains(member)) return Ok{};
  } else {
    std::optional<Node> node = TRY(Fetch(need));
    if (!node) return Ok{};
    if (CanReplace(*need.to, *node) && !node->IsSameAs(*need.to)) {
      TRY(Join(group, *std::move(node), is_required));
      return Ok{};
    }
  }
  if (!group.root().is_project || !required_.contains(need.from)) return Ok{};
  return ConflictError(need, need.to);
}

/// An optional peer that nothing else mentions constrains nothing, so it is not even looked up.
bool Chooser::CanMatter(const Need& optional_peer, Graph& group) const {
  const auto is_firm = [](const Need* need) { return !need->IsOptionalPeer(); };
  return std::ranges::any_of(tree_.NeedsNamed(optional_peer.name), is_firm) ||
         std::ranges::any_of(group.NeedsNamed(optional_peer.name), is_firm);
}

}  // namespace tidegate::npm
