#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "resolver/pypi/resolve/applicable.h"
#include "resolver/pypi/resolve/decision_order.h"
#include "resolver/pypi/resolve/explanation.h"
#include "resolver/pypi/resolve/pubgrub.h"

namespace tidegate::pypi::resolving {

/// One resolution: it asks the source, and tells PubGrub what it learns and what to try.
///
/// A package is listed only when its turn comes, and needs on it wait until then. Meanwhile other
/// packages are decided and their needs announced, so the source can fetch many listings at once.
///
/// An extra is a node with a single version, "asked for". Its needs bind while it is asked for and
/// its package is at the version that has them, so the two cannot drift apart.
class Search {
 public:
  Search(const Problem& problem, ReleaseSource& source)
      : problem_(problem), source_(source), applicable_(problem) {}

  Result<Solution> Run();

 private:
  struct Need {
    /// It binds while all of these hold.
    std::vector<Term> conditions;
    std::size_t fact;
  };

  struct Package {
    PackageId id;
    /// These two are set once it is listed.
    std::optional<Candidates> candidates;
    NodeId node = 0;
    std::map<std::string, NodeId> extras;
    /// What the project and other releases need of it.
    std::vector<Need> needed_by;
    /// By version.
    std::map<std::size_t, ReleaseNeeds> releases;
    /// The nodes and versions whose needs PubGrub knows.
    std::set<std::pair<NodeId, std::size_t>> expanded;
    /// Of the latest decision.
    std::optional<VersionSet> passed_over;
  };

  std::size_t NumberOf(const PackageId& id);
  NodeId AddNode(std::size_t number, std::size_t version_count);
  std::size_t AddFact(Fact fact);
  void AddNeed(Fact fact, std::vector<Term> conditions);
  void Enforce(std::size_t number, const Need& need);
  bool Binds(const Need& need) const;
  void Announce(const Requirement& requirement);
  void AnnounceOlder(const Package& package, std::size_t version);

  bool Reorder();
  bool IsOpen(const Package& package) const;
  Status Advance(std::size_t number);
  Status List(std::size_t number);
  Status TryVersion(std::size_t number);
  void ForbidUnusable(const Package& package, const VersionSet& versions);
  void Decide(Package& package, std::size_t version, const std::string& extra);

  Choice ChoiceOf(const Package& package, std::size_t version) const;
  Solution Solved() const;
  Solution Unsolvable() const;
  Error TooHard() const;

  const Problem& problem_;
  ReleaseSource& source_;
  Applicable applicable_;
  PubGrub solver_;
  DecisionOrder order_;
  /// Deques, because references to their members are held while they grow.
  std::deque<Package> packages_;
  std::deque<Fact> facts_;
  std::map<PackageId, std::size_t> numbers_;
  std::vector<std::size_t> number_of_node_;
  std::set<std::string> announced_;
};

}  // namespace tidegate::pypi::resolving
