#include "resolver/npm/resolve/placer.h"

#include <algorithm>
#include <set>

#include "resolver/npm/resolve/node.h"

namespace tidegate::npm {
namespace {

constexpr int kMostTurnover = 8;

/// Whether the group that enters by `entry` could live with the packages in `arriving`.
bool GroupAccepts(const Need& entry, const Node& arriving) {
  if (const Node* successor = arriving.Child(entry.name)) {
    return CanReplace(*entry.to, *successor, &arriving);
  }
  NodeSet staying;
  staying.Add(entry.to);
  for (std::size_t i = 0; i < staying.list().size(); ++i) {
    for (const Need& need : staying.list()[i]->needs) {
      if (!need.IsPeer() || !need.IsMet()) continue;
      const Node* successor = arriving.Child(need.name);
      if (successor != nullptr && !need.Accepts(*successor)) return false;
      if (successor == nullptr && need.to != nullptr) staying.Add(need.to);
    }
  }
  return true;
}

bool GroupCanMoveBelow(const Need& entry, const Node& home) {
  const NodeSet group = PeersBelow(*entry.to);
  return std::ranges::none_of(group.list(), [&](const Node* member) {
    return home.IsWithin(entry.from->DeepestHomeFor(member->name));
  });
}

class FitCheck {
 public:
  explicit FitCheck(const Turnover& turnover) : turnover_(turnover) {}

  FitReport Run(const Arrival& arrival, Node& home) && {
    first_ = &arrival;
    report_.with_peers = Check(arrival, home);
    if (report_.with_peers != Fit::kConflict) report_.alone = report_.with_peers;
    return report_;
  }

 private:
  Fit Check(const Arrival& arrival, Node& home) {
    const Need* own = home.NeedFor(arrival.need->name);
    if (own != nullptr && own->IsPeer() && !home.is_project) return Blocked(arrival, own->to);
    if (Node* current = home.Child(arrival.need->name)) return CheckTaken(arrival, home, *current);
    if (own != nullptr && own != arrival.need && !own->Accepts(*arrival.node)) {
      return Blocked(arrival, own->to);
    }
    // It must not hide a package further up from those below who need that one.
    const Node* hidden = &home == arrival.Entry().from ? nullptr : home.Find(arrival.need->name);
    if (hidden != nullptr) {
      for (const Need* need : NeedsOn(*hidden)) {
        if (need->from->IsWithin(home) && need->IsMet() && !need->Accepts(*arrival.node)) {
          return Blocked(arrival, hidden);
        }
      }
    }
    return WithPeers(arrival, home, Fit::kFree);
  }

  Fit CheckTaken(const Arrival& arrival, Node& home, Node& current) {
    const Need& need = *arrival.need;
    const Node& node = *arrival.node;
    const bool will_do = need.Accepts(current);
    if (node.IsSameAs(current) && (will_do || !need.Accepts(node))) return Fit::kKeep;

    const auto changes = turnover_.find(current.path);
    const bool is_final =
        current.IsCarried() || (changes != turnover_.end() && changes->second >= kMostTurnover);
    const auto takes_over = [&] {
      return !is_final && CanReplace(current, node) &&
             WithPeers(arrival, home, Fit::kReplace) != Fit::kConflict;
    };
    const bool is_preferred = current.is_stale || node.package->version >= current.package->version;
    if (is_preferred && takes_over()) return Fit::kReplace;
    if (will_do) return Fit::kKeep;
    // One older copy that suits all is better than two, where peers are concerned.
    if (!is_preferred && need.IsPeer() && takes_over()) return Fit::kReplace;

    if (&home != &arrival.DeepestHome()) return Blocked(arrival, &current);
    if (!need.IsPeer() && &home == need.from) return WithPeers(arrival, home, Fit::kReplace);
    if (is_final || !need.IsPeer()) return Blocked(arrival, &current);
    // It can go no deeper, so those who use the present one must accept it or move down.
    for (const Need* entry : PeerGroupEntries(current)) {
      if (entry == &need || entry == &arrival.Entry()) continue;
      if (!GroupAccepts(*entry, *node.parent) && !GroupCanMoveBelow(*entry, home)) {
        return Blocked(arrival, &current);
      }
    }
    return WithPeers(arrival, home, Fit::kReplace);
  }

  Fit WithPeers(const Arrival& arrival, Node& home, Fit alone) {
    if (&arrival == first_) report_.alone = alone;
    // Each member is expanded once for each folder, which keeps a dense group from taking for ever.
    const auto [known, is_new] = peers_fit_.try_emplace({arrival.node, &home}, true);
    if (!is_new) return known->second ? alone : Fit::kConflict;
    for (const Need& need : arrival.node->needs) {
      if (!need.IsPeer() || need.to == nullptr || IsOnTheWay(arrival, *need.to)) continue;
      if (Check({&need, need.to, &arrival}, home.DeepestHomeFor(need.name)) == Fit::kConflict) {
        known->second = false;
        return Fit::kConflict;
      }
    }
    return alone;
  }

  bool IsOnTheWay(const Arrival& arrival, const Node& node) const {
    return arrival.node == &node || (&arrival != first_ && IsOnTheWay(*arrival.with, node));
  }

  Fit Blocked(const Arrival& arrival, const Node* rival) {
    if (report_.blocked == nullptr) {
      report_.blocked = arrival.need;
      report_.rival = rival;
    }
    return Fit::kConflict;
  }

  const Turnover& turnover_;
  const Arrival* first_ = nullptr;
  std::map<std::pair<const Node*, const Node*>, bool> peers_fit_;
  FitReport report_;
};

}  // namespace

Node& Arrival::DeepestHome() const {
  return (with != nullptr ? with->DeepestHome() : *need->from).DeepestHomeFor(need->name);
}

namespace {

/// Changes nothing.
FitReport CheckFit(const Arrival& arrival, Node& home, const Turnover& turnover) {
  return FitCheck(turnover).Run(arrival, home);
}

std::vector<Node*> ChildrenOf(const Node& node) {
  std::vector<Node*> children;
  children.reserve(node.children.size());
  for (const auto& [name, child] : node.children) children.push_back(child);
  return children;
}

struct Spot {
  Node* home = nullptr;
  Fit fit = Fit::kConflict;
  /// The deepest folder on the way up in which it could replace another copy.
  Node* replaceable = nullptr;
};

/// The highest folder that the arrival and its peers can reach; failing that, the deepest.
Result<Spot> FindSpot(const Arrival& arrival, const Turnover& turnover) {
  Spot spot;
  for (Node* folder = &arrival.DeepestHome(); folder != nullptr; folder = folder->parent) {
    const Need* own = folder->NeedFor(arrival.need->name);
    if (own != nullptr && own->IsPeer() && !folder->is_project) continue;
    const FitReport report = CheckFit(arrival, *folder, turnover);
    if (report.with_peers == Fit::kConflict && spot.home != nullptr) break;
    spot.home = folder;
    spot.fit = report.alone;
    if (spot.fit == Fit::kReplace && spot.replaceable == nullptr) spot.replaceable = folder;
    if (report.with_peers != Fit::kConflict) continue;
    if (IsProjectsOwn(arrival.Entry())) return ConflictError(*report.blocked, report.rival);
    break;
  }
  return spot;
}

}  // namespace

Result<std::vector<Node*>> Placer::Place(Need& need, Node& chosen) {
  TRY(PlaceWithPeers(need, {&need, &chosen}));
  return std::exchange(touched_, {});
}

Status Placer::PlaceWithPeers(Need& need, const Arrival& arrival) {
  if (!need.from->is_placed || (need.to != nullptr && need.IsMet() && !need.to->is_stale)) {
    return Ok{};
  }
  auto [home, fit, replaceable] = TRY(FindSpot(arrival, turnover_));
  if (home == nullptr || !home->is_placed) return Ok{};
  if (fit == Fit::kKeep) RemoveRedundantWithin(*home);
  if (!need.from->is_placed) return Ok{};
  // A fitting copy further up is of no use while one that others need still hides it.
  if (fit == Fit::kKeep && !need.IsMet() && need.to != nullptr && need.to->parent == replaceable) {
    home = replaceable;
    fit = Fit::kReplace;
  }
  if (fit == Fit::kConflict || fit == Fit::kKeep) {
    need.is_waived = need.IsPeer() && !need.IsMet();
    return Ok{};
  }

  Node& placed = Put(arrival, *home);
  if (need.IsPeer() && !need.Accepts(placed)) need.is_waived = true;
  RemoveCopiesBelow(placed);
  touched_.push_back(&placed);
  for (const Need* other : NeedsOn(placed)) {
    if (!other->is_waived && !other->IsMet()) touched_.push_back(other->from);
  }
  return PlacePeers(placed, arrival);
}

Status Placer::PlacePeers(Node& placed, const Arrival& arrival) {
  for (Need& peer : placed.needs) {
    if (!peer.IsPeer() || peer.is_waived || peer.IsMet()) continue;
    Node* chosen = arrival.node->parent->Child(peer.name);
    if (chosen != nullptr && peer.Accepts(*chosen)) {
      TRY(PlaceWithPeers(peer, {&peer, chosen, &arrival}));
    }
  }
  return Ok{};
}

Node& Placer::Put(const Arrival& arrival, Node& home) {
  const Node& chosen = *arrival.node;
  Node node{.name = chosen.name,
            .package = chosen.package,
            .scope = chosen.scope,
            .cause = arrival.need,
            .link = chosen.link};
  // Nesting a package inside itself would never end, so the cycle is closed with a link.
  for (Node* above = &home; !above->is_project; above = above->parent) {
    if (above->IsSameAs(chosen) && above->scope == chosen.scope) node.link = above;
  }
  Node* old = home.Child(node.name);
  return old != nullptr ? Replace(*old, std::move(node)) : tree_.Place(std::move(node), home);
}

Node& Placer::Replace(Node& old, Node node) {
  ++turnover_[old.path];
  Node& home = *old.parent;
  // Groups of peers that cannot live with the newcomer are taken out, to come back further down.
  std::vector<Node*> evicted;
  for (const Need* need : NeedsOn(old)) {
    if (!need->IsPeer() || need->is_waived || need->from->parent != &home || need->Accepts(node)) {
      continue;
    }
    for (const Need* entry : PeerGroupEntries(*need->from)) {
      if (entry->from->is_project || entry->to == &old) continue;
      const std::vector<Node*> group = WithOwnDependencies(*entry->to);
      evicted.insert(evicted.end(), group.begin(), group.end());
    }
  }
  std::vector<Node*> unwanted;
  for (const Need& need : old.needs) {
    if (need.to != nullptr &&
        !node.package->manifest.dependencies.contains(std::string(need.name))) {
      unwanted.push_back(need.to);
    }
  }

  Node& placed = tree_.Place(std::move(node), home);
  for (const Need& need : placed.needs) {
    if (need.to != nullptr && !need.IsMet()) unwanted.push_back(need.to);
  }
  std::erase_if(unwanted, [&](const Node* each) { return !each->is_placed || each == &placed; });
  RemoveAll(
      ExclusiveTo(unwanted, [&](const Need& need) { return need.to != &placed && need.IsMet(); }));
  for (const Node* each : evicted) {
    for (const Need* need : NeedsOn(*each)) touched_.push_back(need->from);
  }
  RemoveAll(evicted);
  return placed;
}

void Placer::RemoveCopiesBelow(const Node& placed) {
  for (Node* copy : tree_.NodesNamed(placed.name)) {
    if (!copy->IsWithin(*placed.parent)) continue;
    if (copy != &placed) RemoveIfRedundant(*copy);
    for (Node* child : ChildrenOf(*copy)) RemoveIfRedundant(*child);
  }
}

void Placer::RemoveRedundantWithin(const Node& folder) {
  for (Node* child : ChildrenOf(folder)) {
    RemoveIfRedundant(*child);
    RemoveRedundantWithin(*child);
  }
}

void Placer::RemoveIfRedundant(Node& node) {
  if (IsRedundant(node)) RemoveAll(WithOwnDependencies(node));
}

void Placer::RemoveAll(const std::vector<Node*>& nodes) {
  for (Node* node : nodes) {
    if (!node->IsCarried()) tree_.Remove(*node);
  }
}

}  // namespace tidegate::npm
