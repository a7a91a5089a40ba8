#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "resolver/pypi/resolve/version_set.h"

namespace tidegate::pypi::resolving {

using NodeId = std::size_t;

/// Says that what becomes of a node is in a set.
struct Term {
  NodeId node;
  VersionSet set;
};

/// A node that had to give way, and the nodes that it could not be combined with.
struct Clash {
  NodeId affected;
  std::vector<NodeId> involved;
};

/// PubGrub's logic, with nothing of Python in it: incompatibilities, unit propagation, learning and
/// backjumping. The caller says what is known and what to try. Unlike in the original, an
/// incompatibility may be added long after the decisions that it is about.
class PubGrub {
 public:
  NodeId AddNode(std::size_t version_count);
  /// The terms cannot all hold. `fact` is the caller's number for the reason.
  void Forbid(std::vector<Term> terms, std::size_t fact);

  /// Draws every conclusion, undoing decisions as it must. False if there is no solution.
  bool Propagate();
  /// Settles a node on one of its possible versions, unless something that was forbidden since
  /// Propagate rules that out. Propagate must follow.
  bool Decide(NodeId node, std::size_t version);
  /// Takes back the node's decision, if it has one, and all later ones. Propagate must follow.
  void Undo(NodeId node);

  const VersionSet& Possible(NodeId node) const;
  bool Holds(const Term& term) const { return Possible(term.node).IsSubsetOf(term.set); }
  std::optional<std::size_t> DecisionOf(NodeId node) const { return nodes_[node].decision; }
  bool AwaitsDecision(NodeId node) const {
    return !DecisionOf(node) && !Possible(node).MayBeLeftOut();
  }

  /// Those since the last call.
  std::vector<Clash> TakeClashes() { return std::exchange(clashes_, {}); }
  /// The facts that together leave no solution, in ascending order. Only after Propagate failed.
  std::vector<std::size_t> FactsOfFailure() const;
  /// How many terms were looked at.
  std::uint64_t effort() const { return effort_; }

 private:
  using RuleId = std::size_t;

  /// An incompatibility.
  struct Rule {
    /// At most one a node, and none that always holds.
    std::vector<Term> terms;
    /// A rule is either given, or follows from two others.
    std::optional<std::size_t> fact;
    std::pair<RuleId, RuleId> parents;
  };

  struct Assignment {
    NodeId node;
    /// What is left, after this and all earlier assignments.
    VersionSet possible;
    /// A decision has none.
    std::optional<RuleId> cause;
    /// The number of decisions up to and including it.
    std::size_t level;
    /// It contradicts them, so they are not looked at until it is undone.
    std::vector<RuleId> idle_rules;
  };

  struct Node {
    VersionSet everything;
    /// Those that are not idle.
    std::set<RuleId> rules;
    /// Of its assignments, in the trail.
    std::vector<std::size_t> places;
    std::optional<std::size_t> decision;
    bool is_queued = false;
  };

  std::size_t level() const { return trail_.empty() ? 0 : trail_.back().level; }
  void Enqueue(NodeId node);
  void Watch(RuleId rule);
  void Assign(NodeId node, VersionSet possible, std::optional<RuleId> cause);
  void BackjumpTo(std::size_t target_level);
  /// The place of the first assignment after which the node is within `set`, as it is now.
  std::size_t PlaceThatConfined(NodeId node, const VersionSet& set) const;
  /// Draws the rule's conclusion, if it has one. False if all of its terms hold.
  bool Apply(RuleId id);
  /// Learns from a rule whose terms all hold, and backjumps to where that has a consequence.
  void ResolveConflict(RuleId rule);
  std::size_t LevelBefore(const Rule& rule, const Assignment& satisfier) const;
  RuleId Combine(RuleId first, RuleId second, NodeId pivot);
  void NoteClash(NodeId affected, RuleId rule);

  std::vector<Node> nodes_;
  std::vector<Rule> rules_;
  std::vector<Assignment> trail_;
  /// Nodes whose rules must be looked at again.
  std::vector<NodeId> queue_;
  std::vector<Clash> clashes_;
  RuleId first_unpropagated_ = 0;
  /// A rule without terms.
  std::optional<RuleId> failure_;

  std::uint64_t effort_ = 0;
};

/// Which package is decided next. Where two packages cannot both be at their newest, the earlier
/// one wins, so this is uv's order: pinned packages, those that keep conflicting, then the rest,
/// each as first seen. Packages are numbered as they are added.
class DecisionOrder {
 public:
  void AddPackage();
  void NotePin(std::size_t package);
  /// A version of `affected` was given up because of `culprits`. When that keeps happening, they
  /// trade places, lest `affected` be walked back to an ancient release. Gives the culprits that
  /// were just moved, whose decisions must be taken back.
  std::vector<std::size_t> NoteConflict(std::size_t affected,
                                        const std::set<std::size_t>& culprits);

  template <typename Predicate>
  std::optional<std::size_t> FirstThat(const Predicate& is_open) const {
    for (const auto& [urgency, package] : order_) {
      if (is_open(package)) return package;
    }
    return std::nullopt;
  }

 private:
  enum class Urgency : std::uint8_t { kPinned, kOftenAffected, kOftenCulprit, kOrdinary };
  struct Standing {
    Urgency urgency = Urgency::kOrdinary;
    int times_affected = 0;
    int times_culprit = 0;
  };

  void Move(std::size_t package, Urgency urgency);

  std::vector<Standing> standings_;
  std::set<std::pair<Urgency, std::size_t>> order_;
};

}  // namespace tidegate::pypi::resolving
