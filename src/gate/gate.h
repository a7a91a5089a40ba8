#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gate/candidate.h"
#include "gate/feeds/feeds.h"
#include "gate/names/known_names.h"
#include "gate/policy.h"
#include "gate/report.h"

namespace tidegate {

/// What the gate knows besides its policy and its built-in lists.
struct GateKnowledge {
  /// If they could not be opened, no package can be checked.
  Result<Feeds> feeds = Feeds();
  /// From the ledger. Those in the policy's files are added.
  std::vector<Decision> decisions;
  Timestamp now = 0;
};

/// Turns facts into findings. It asks no upstream and changes nothing, so every caller gets the
/// same answer. Findings leave it with reviewers' decisions applied. Thread-safe.
class Gate {
 public:
  /// `policy` must outlive the gate.
  Gate(const Policy& policy, GateKnowledge knowledge);

  /// Makes the tables of names now, rather than for the first name that needs them.
  void PrepareNames() const { Names().Prepare(); }

  /// Every rule that the candidate has the facts for.
  std::vector<Finding> Judge(const Candidate& candidate) const;
  /// Only the rules on which one version can differ from another.
  std::vector<Finding> JudgeVersion(const Candidate& candidate) const;
  /// Only lists, advisories and rejections: for what is not chosen by name from a registry.
  std::vector<Finding> JudgeListed(const Release& release) const;
  /// Refuses a name that is not valid, and says what it may have been meant for.
  std::vector<Finding> JudgeInvalidName(Ecosystem ecosystem, const std::string& name) const;

  /// For what is `origin`, such as "a git dependency", at `location`. It always blocks.
  std::vector<Finding> JudgeForeign(const Subject& subject, std::string_view origin,
                                    std::string_view location) const;

  /// A finding that a caller made, with the verdict that policy and reviewers give it.
  Finding Raise(const Subject& subject, const std::string& integrity, Rule rule,
                std::string message, std::string next_step = {}, std::string detail = {}) const;
  /// What a failure to fetch or verify a package amounts to. It always blocks, whatever the policy
  /// says, because the package was not checked.
  Finding Explain(const Error& failure) const;

  /// Whether the operator's lists, or a reviewer, have accepted this name.
  bool IsApprovedName(const PackageId& package) const;
  /// The decision in force on a finding; null if there is none.
  const Decision* DecisionOn(const ReviewKey& key) const;
  /// Those in force about a package, under any rule.
  std::vector<const Decision*> DecisionsAbout(std::string_view ecosystem,
                                              const std::string& name) const;

  const Result<Feeds>& feeds() const { return feeds_; }
  Timestamp now() const { return now_; }

 private:
  using Findings = std::vector<Finding>;

  // name_rules.cc
  void CheckListedNames(const PackageId& package, Findings& findings) const;
  void CheckFamiliarity(const Candidate& candidate, Findings& findings) const;
  Finding DescribeLookalike(Ecosystem ecosystem, const Lookalike& lookalike) const;
  const KnownNames& Names() const;

  // release_rules.cc
  void CheckLists(const Release& release, Findings& findings) const;
  void CheckRejections(const Release& release, Findings& findings) const;
  void CheckAdvisories(const Release& release, Findings& findings) const;
  void CheckAge(const Candidate& candidate, Findings& findings) const;
  void CheckStanding(const RegistryFacts& facts, Findings& findings) const;

  bool IsExempt(const PackageId& package) const;
  Finding Draft(Rule rule, std::string message, std::string next_step = {}) const;
  void Settle(const Subject& subject, const std::string& integrity, Finding& finding) const;
  Findings Settled(const Subject& subject, const std::string& integrity, Findings findings) const;

  const Policy& policy_;
  Result<Feeds> feeds_;
  Timestamp now_;
  /// Why the feeds cannot be relied on, if they cannot.
  std::optional<Error> feed_trouble_;
  PatternList malware_;
  std::map<ReviewKey, Decision> decisions_;

  mutable std::once_flag names_made_;
  mutable std::optional<KnownNames> names_;
};

}  // namespace tidegate
