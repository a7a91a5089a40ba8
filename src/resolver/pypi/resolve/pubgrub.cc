#include "resolver/pypi/resolve/pubgrub.h"

#include <algorithm>

namespace tidegate::pypi::resolving {
namespace {

const VersionSet& SetOf(const std::vector<Term>& terms, NodeId node) {
  return std::ranges::find(terms, node, &Term::node)->set;
}

void Conjoin(std::vector<Term>& terms, Term term) {
  const auto same = std::ranges::find(terms, term.node, &Term::node);
  if (same != terms.end()) {
    same->set &= term.set;
  } else if (!(~term.set).IsEmpty()) {
    terms.push_back(std::move(term));
  }
}

}  // namespace

NodeId PubGrub::AddNode(std::size_t version_count) {
  nodes_.push_back({.everything = ~VersionSet::None(version_count)});
  return nodes_.size() - 1;
}

void PubGrub::Forbid(std::vector<Term> terms, std::size_t fact) {
  Rule rule{.fact = fact};
  for (Term& term : terms) Conjoin(rule.terms, std::move(term));
  if (std::ranges::any_of(rule.terms, &VersionSet::IsEmpty, &Term::set)) return;
  if (rule.terms.empty() && !failure_) failure_ = rules_.size();
  rules_.push_back(std::move(rule));
  Watch(rules_.size() - 1);
}

const VersionSet& PubGrub::Possible(NodeId node) const {
  const Node& state = nodes_[node];
  return state.places.empty() ? state.everything : trail_[state.places.back()].possible;
}

void PubGrub::Enqueue(NodeId node) {
  if (!std::exchange(nodes_[node].is_queued, true)) queue_.push_back(node);
}

void PubGrub::Watch(RuleId rule) {
  effort_ += rules_[rule].terms.size();
  for (const Term& term : rules_[rule].terms) nodes_[term.node].rules.insert(rule);
  if (!rules_[rule].terms.empty()) Enqueue(rules_[rule].terms.front().node);
}

void PubGrub::Assign(NodeId node, VersionSet possible, std::optional<RuleId> cause) {
  nodes_[node].places.push_back(trail_.size());
  trail_.push_back({node, std::move(possible), cause, level() + (cause ? 0 : 1)});
  Enqueue(node);
}

void PubGrub::BackjumpTo(std::size_t target_level) {
  while (level() > target_level) {
    const Assignment& last = trail_.back();
    nodes_[last.node].places.pop_back();
    if (!last.cause) nodes_[last.node].decision.reset();
    // What a late rule concluded may still follow from the decisions that remain.
    Enqueue(last.node);
    for (const RuleId rule : last.idle_rules) Watch(rule);
    trail_.pop_back();
  }
}

void PubGrub::Undo(NodeId node) {
  // Nothing is concluded about a node after its decision.
  if (DecisionOf(node)) BackjumpTo(trail_[nodes_[node].places.back()].level - 1);
}

bool PubGrub::Decide(NodeId node, std::size_t version) {
  VersionSet chosen = VersionSet::Only(Possible(node).version_count(), version);
  const auto would_hold = [&](const Term& term) {
    return term.node == node ? term.set.Has(version) : Holds(term);
  };
  for (RuleId rule = first_unpropagated_; rule < rules_.size(); ++rule) {
    if (!std::ranges::all_of(rules_[rule].terms, would_hold)) continue;
    NoteClash(node, rule);
    return false;
  }
  Assign(node, std::move(chosen), std::nullopt);
  nodes_[node].decision = version;
  return true;
}

std::size_t PubGrub::PlaceThatConfined(NodeId node, const VersionSet& set) const {
  return *std::ranges::partition_point(nodes_[node].places, [&](std::size_t place) {
    return !trail_[place].possible.IsSubsetOf(set);
  });
}

bool PubGrub::Apply(RuleId id) {
  const Rule& rule = rules_[id];
  effort_ += rule.terms.size();
  const Term* open = nullptr;
  for (const Term& term : rule.terms) {
    if (Holds(term)) continue;
    if (!Possible(term.node).Overlaps(term.set)) {
      trail_[PlaceThatConfined(term.node, ~term.set)].idle_rules.push_back(id);
      for (const Term& each : rule.terms) nodes_[each.node].rules.erase(id);
      return true;
    }
    if (std::exchange(open, &term) != nullptr) return true;
  }
  if (open) Assign(open->node, ~open->set & Possible(open->node), id);
  return open != nullptr;
}

bool PubGrub::Propagate() {
  while (!failure_ && !queue_.empty()) {
    const NodeId node = queue_.back();
    queue_.pop_back();
    nodes_[node].is_queued = false;
    // Newest first: learned rules say the most. Applying one may remove it.
    const std::vector<RuleId> rules(nodes_[node].rules.rbegin(), nodes_[node].rules.rend());
    for (const RuleId rule : rules) {
      if (Apply(rule)) continue;
      Enqueue(node);
      ResolveConflict(rule);
      break;
    }
  }
  first_unpropagated_ = rules_.size();
  return !failure_;
}

/// The level at which the satisfier alone was missing for all of the rule's terms to hold.
std::size_t PubGrub::LevelBefore(const Rule& rule, const Assignment& satisfier) const {
  std::size_t before = 0;
  for (const Term& term : rule.terms) {
    VersionSet enough = term.set;
    if (term.node == satisfier.node) {
      if (!satisfier.cause) continue;
      enough |= SetOf(rules_[*satisfier.cause].terms, term.node);
      if ((~enough).IsEmpty()) continue;
    }
    before = std::max(before, trail_[PlaceThatConfined(term.node, enough)].level);
  }
  return before;
}

PubGrub::RuleId PubGrub::Combine(RuleId first, RuleId second, NodeId pivot) {
  Rule rule{.parents = {first, second}};
  VersionSet either = VersionSet::None(Possible(pivot).version_count());
  for (const RuleId parent : {first, second}) {
    effort_ += rules_[parent].terms.size();
    for (const Term& term : rules_[parent].terms) {
      if (term.node == pivot) {
        either |= term.set;
      } else {
        Conjoin(rule.terms, term);
      }
    }
  }
  Conjoin(rule.terms, {pivot, std::move(either)});
  rules_.push_back(std::move(rule));
  return rules_.size() - 1;
}

void PubGrub::ResolveConflict(RuleId rule) {
  while (!rules_[rule].terms.empty()) {
    std::size_t place = 0;
    for (const Term& term : rules_[rule].terms) {
      place = std::max(place, PlaceThatConfined(term.node, term.set));
    }
    const Assignment& satisfier = trail_[place];
    const std::size_t before = LevelBefore(rules_[rule], satisfier);
    if (before < satisfier.level) {
      NoteClash(satisfier.node, rule);
      BackjumpTo(before);
      Watch(rule);
      Apply(rule);
      return;
    }
    // A decision is the first of its level, so this satisfier has a cause.
    rule = Combine(rule, *satisfier.cause, satisfier.node);
    NoteClash(satisfier.node, rule);
  }
  failure_ = rule;
}

void PubGrub::NoteClash(NodeId affected, RuleId rule) {
  Clash& clash = clashes_.emplace_back(Clash{.affected = affected});
  for (const Term& term : rules_[rule].terms) clash.involved.push_back(term.node);
}

std::vector<std::size_t> PubGrub::FactsOfFailure() const {
  std::vector<std::size_t> facts;
  std::vector<bool> is_used(*failure_ + 1);
  is_used[*failure_] = true;
  // Parents come before their children.
  for (RuleId id = is_used.size(); id-- > 0;) {
    if (!is_used[id]) continue;
    const Rule& rule = rules_[id];
    if (rule.fact) {
      facts.push_back(*rule.fact);
    } else {
      is_used[rule.parents.first] = true;
      is_used[rule.parents.second] = true;
    }
  }
  std::ranges::sort(facts);
  facts.erase(std::ranges::unique(facts).begin(), facts.end());
  return facts;
}

namespace {

constexpr int kConflictsBeforeReordering = 5;

}  // namespace

void DecisionOrder::AddPackage() {
  order_.emplace(Urgency::kOrdinary, standings_.size());
  standings_.emplace_back();
}

void DecisionOrder::NotePin(std::size_t package) {
  Move(package, Urgency::kPinned);
}

std::vector<std::size_t> DecisionOrder::NoteConflict(std::size_t affected,
                                                     const std::set<std::size_t>& culprits) {
  if (culprits.empty()) return {};
  if (++standings_[affected].times_affected == kConflictsBeforeReordering) {
    Move(affected, Urgency::kOftenAffected);
  }
  std::vector<std::size_t> moved;
  for (const std::size_t culprit : culprits) {
    Standing& standing = standings_[culprit];
    if (++standing.times_culprit != kConflictsBeforeReordering) continue;
    if (standing.urgency == Urgency::kOftenAffected) continue;
    Move(culprit, Urgency::kOftenCulprit);
    moved.push_back(culprit);
  }
  return moved;
}

void DecisionOrder::Move(std::size_t package, Urgency urgency) {
  order_.erase({std::exchange(standings_[package].urgency, urgency), package});
  order_.emplace(urgency, package);
}

}  // namespace tidegate::pypi::resolving
