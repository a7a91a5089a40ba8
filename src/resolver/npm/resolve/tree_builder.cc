#include "resolver/npm/resolve/tree_builder.h"

#include <algorithm>

#include "core/limits.h"
#include "core/npm/collation.h"
#include "resolver/npm/resolve/conflict.h"
#include "resolver/npm/resolve/pins.h"

namespace tidegate::npm {
namespace {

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

}  // namespace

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

}  // namespace tidegate::npm
