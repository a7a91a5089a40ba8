#include "resolver/npm/resolve/fit.h"

#include <algorithm>
#include <set>

#include "resolver/npm/resolve/replacement.h"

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

FitReport CheckFit(const Arrival& arrival, Node& home, const Turnover& turnover) {
  return FitCheck(turnover).Run(arrival, home);
}

}  // namespace tidegate::npm
