#include "resolver/npm/resolve/resolve.h"

#include <algorithm>
#include <unordered_set>

#include "core/limits.h"
#include "core/npm/collation.h"
#include "resolver/npm/resolve/chooser.h"
#include "resolver/npm/resolve/lock_writer.h"
#include "resolver/npm/resolve/node.h"
#include "resolver/npm/resolve/pins.h"
#include "resolver/npm/resolve/placer.h"

namespace tidegate::npm {
namespace {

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

/// Each round but the first mends what the one before it displaced, or enters linked folders.
constexpr int kMostRounds = 100;
/// Each level takes two names of a path.
constexpr std::size_t kDeepestNesting = limits::kPathDepth / 2;

bool HasContents(const Node& node) {
  return !node.is_project && node.link == nullptr && !node.is_pinned &&
         node.package->CarriesOthers();
}

/// The order in which npm reads the sections of a manifest.
int SectionOf(const Need* need) {
  if (need->IsPeer()) return need->IsOptionalPeer() ? 1 : 0;
  return 2 + static_cast<int>(need->declared->kind);
}

bool TreeBuilder::Turn::operator<(const Turn& other) const {
  return depth != other.depth ? depth < other.depth : EnglishOrder()(node->path, other.node->path);
}

Status TreeBuilder::Run() {
  for (int round = 0;; ++round) {
    const NodeSet reached = tree_.Reach([&](const Need& need) {
      tree_.SpreadScope(need);
      return need.IsMet() || need.is_waived;
    });
    for (Node* node : reached.list()) {
      // Linked folders wait for the root, whose dependencies have first claim on the top.
      if (round > 0 || !node->is_project || node == &tree_.root()) Enqueue(*node);
    }
    if (queue_.empty() && round > 0) return Ok{};
    if (round >= kMostRounds) {
      const std::vector<Need*> open = OpenNeeds(*queue_.begin()->node);
      if (!open.empty()) return ConflictError(*open.front(), open.front()->to);
    }
    while (!queue_.empty()) {
      const Turn turn = queue_.extract(queue_.begin()).value();
      TRY(CheckLimits(turn));
      TRY(Visit(*turn.node));
    }
  }
}

Status TreeBuilder::CheckLimits(const Turn& turn) {
  constexpr const char* kHint = "look for packages that need ever more copies of each other";
  if (tree_.nodes().size() > limits::kPackagesInTree) {
    return Error(Code::kUnavailable, "the dependencies come to more than {} packages",
                 limits::kPackagesInTree)
        .Hint(kHint);
  }
  if (turn.depth <= kDeepestNesting) return Ok{};
  return Error(Code::kUnavailable, "{} would be nested in more than {} node_modules folders",
               turn.node->package->ToString(), kDeepestNesting)
      .Hint(kHint);
}

void TreeBuilder::Enqueue(Node& node) {
  const std::vector<Need*> open = OpenNeeds(node);
  const bool is_unopened = HasContents(node) && !opened_.contains(&node);
  if (open.empty() && !is_unopened) return;
  for (const Need* need : open) {
    const bool may_be_pinned = is_unopened && node.package->has_shrinkwrap;
    if (!need->Folder() && !may_be_pinned) source_.Expect(need->ToRequest());
  }
  std::size_t depth = 0;
  for (const Node* above = &node; !above->is_project; above = above->parent) ++depth;
  queue_.insert({depth, &node});
}

std::vector<Need*> TreeBuilder::OpenNeeds(Node& node) const {
  std::vector<Need*> open;
  if (!node.is_placed || node.IsCarried()) return open;
  const std::vector<std::string>& bundled = node.package->manifest.bundled;
  for (Need& need : node.needs) {
    if (need.is_waived || need.failure) continue;
    if (!node.is_project && std::ranges::count(bundled, need.name) > 0) continue;
    if (need.to == nullptr) {
      if (!need.IsOptionalPeer()) open.push_back(&need);
    } else if (need.to->IsCarried() && need.to->parent == &node) {
      continue;
    } else if (!need.IsMet() || (need.to->is_stale && !renewed_.contains(&need))) {
      open.push_back(&need);
    }
  }
  return open;
}

Status TreeBuilder::OpenArchive(Node& node) {
  if (!HasContents(node) || !opened_.insert(&node).second) return Ok{};
  const std::string context = fmt::format("reading the archive of {}", node.package->ToString());
  return PlaceContents(tree_, node, TRY(source_.Open(*node.package).While(context))).While(context);
}

Status TreeBuilder::Visit(Node& node) {
  if (!node.is_placed) return Ok{};
  TRY(OpenArchive(node));
  std::vector<Need*> open = OpenNeeds(node);
  std::ranges::stable_sort(open, {}, SectionOf);
  std::vector<std::pair<Need*, Node*>> choices;
  for (Need* need : open) {
    if (need->to != nullptr && need->to->is_stale) renewed_.insert(need);
    if (Node* chosen = TRY(chooser_.Choose(*need))) choices.emplace_back(need, chosen);
  }
  std::ranges::sort(choices, EnglishOrder(), [](const auto& each) { return each.first->name; });
  NodeSet touched;
  for (const auto& [need, chosen] : choices) {
    for (Node* each : TRY(placer_.Place(*need, *chosen))) touched.Add(each);
  }
  for (const Need& need : node.needs) tree_.SpreadScope(need);
  for (Node* each : touched.list()) Enqueue(*each);
  return Ok{};
}

/// The root, which depends on each member of the workspace.
Result<Node> RootOf(const std::vector<ProjectFolder>& workspace, const OverrideRule* scope) {
  ProjectFolder root = workspace.front();
  std::map<std::string, std::string> members;
  for (const ProjectFolder& member : workspace) {
    if (member.path.empty()) continue;
    const std::string name = NodeOf(member, scope).package->manifest.name;
    const auto [first, is_new] = members.emplace(name, member.path);
    if (!is_new) {
      return Error(Code::kBadInput, "the workspace members {} and {} are both named {}",
                   first->second, member.path, name)
          .Hint("rename one of them");
    }
    root.manifest.dependencies[name] = {"file:" + member.path};
  }
  return NodeOf(root, scope);
}

bool IsAbsent(const Need& need) {
  return need.failure && need.failure->failure->code() == Code::kNotFound;
}

/// Leaves out each optional package that needs, however indirectly, one that the registry lacks.
void RemoveBrokenOptionals(Graph& tree) {
  const auto is_required = [](const Need& need) { return !need.declared->IsOptional(); };
  const NodeSet required = tree.Reach(is_required);
  NodeSet broken;
  for (Node& node : tree.nodes()) {
    if (!node.is_placed || node.is_project || required.Has(&node)) continue;
    for (const Need& need : node.needs) {
      if (IsAbsent(need) && is_required(need)) broken.Add(&node);
    }
  }
  for (std::size_t i = 0; i < broken.list().size(); ++i) {
    for (const Need* need : NeedsOn(*broken.list()[i])) {
      if (is_required(*need) && !need->from->is_project) broken.Add(need->from);
    }
  }
  for (Node* node : broken.list()) tree.Remove(*node);
}

void RemoveUnreached(Graph& tree, const NeedFilter& follows) {
  NodeSet kept = tree.Reach(follows);
  for (std::size_t i = 0; i < kept.list().size(); ++i) {
    if (Node* parent = kept.list()[i]->parent) kept.Add(parent);
  }
  for (Node& node : tree.nodes()) {
    if (!kept.Has(&node) && !node.IsCarried()) tree.Remove(node);
  }
}

/// An optional peer keeps a package only if, without it, Node would find another of that name.
bool KeepsInstalled(const Need& need) {
  const Node* above = need.to->parent->parent;
  return !need.IsOptionalPeer() || (above != nullptr && above->Find(need.name) != nullptr);
}

bool IsAsPinned(Graph& tree) {
  return std::ranges::all_of(tree.nodes(), [](const Node& node) {
    return node.is_project ? node.is_placed : node.is_placed == node.is_pinned;
  });
}

/// Returns whether every package could be had.
bool Summarise(Graph& tree, Resolution& resolution) {
  bool is_complete = true;
  auto paths = PathsToNodes();
  for (const Node& node : tree.nodes()) {
    if (!node.is_placed) continue;
    if (!node.is_project && !node.is_pinned && node.link == nullptr) {
      resolution.choices.push_back({node.package, paths.To(node.cause->from)});
    }
    for (const Need& need : node.needs) {
      if (need.failure && !(IsAbsent(need) && need.declared->IsOptional())) {
        resolution.choices.push_back({need.failure, paths.To(&node)});
        is_complete = false;
      } else if (need.IsPeer() && !need.IsMet()) {
        resolution.unmet_peers.push_back(DescribeConflict(need, need.to));
      }
    }
  }
  return is_complete;
}

/// A project with no name keeps the one in its lockfile, so that a renamed folder changes nothing.
std::string ProjectName(const ProjectFiles& files, const ResolveInput& input) {
  std::string name = input.workspace.front().manifest.name;
  if (name.empty() && input.lockfile) {
    if (const auto lock = JsonDocument::Parse(*input.lockfile)) name = (*lock)["name"].Text();
  }
  if (!name.empty() || files.folder.empty()) return name;
  std::error_code ignored;
  const Path folder = std::filesystem::absolute(files.folder / "", ignored).lexically_normal();
  return folder.parent_path().filename();
}

}  // namespace

Result<Resolution> Resolve(const ProjectFiles& files, const ResolveInput& input,
                           PackageSource& source) {
  const std::unique_ptr<OverrideRule> overrides = TRY(OverrideRule::Read(input.workspace.front()));
  GraphRules rules{.ignores_peers = input.legacy_peer_deps};
  Graph tree(rules, TRY(RootOf(input.workspace, overrides.get())));
  for (const ProjectFolder& member : input.workspace) {
    if (!member.path.empty()) tree.AddFolder(NodeOf(member, overrides.get()));
  }
  const bool text_can_stand = input.lockfile && TRY(PlacePins(tree, *input.lockfile, files, source,
                                                              {input.update, input.fill_hashes}));

  TreeBuilder builder(tree, source, files);
  TRY(builder.Run());
  RemoveBrokenOptionals(tree);
  RemoveUnreached(tree, [](const Need&) { return true; });
  const bool is_unchanged = text_can_stand && IsAsPinned(tree);
  // What only optional peers lead to is dropped, but is not worth a change by itself.
  if (!is_unchanged) RemoveUnreached(tree, KeepsInstalled);

  Resolution resolution;
  if (Summarise(tree, resolution)) {
    resolution.lockfile =
        is_unchanged ? *input.lockfile : WritePackageLock(tree, ProjectName(files, input));
  }
  return resolution;
}

}  // namespace tidegate::npm
