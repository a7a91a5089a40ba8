#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/foreign_origin.h"
#include "gate/candidate.h"
#include "gate/content_facts.h"
#include "gate/decisions.h"
#include "gate/feeds/feeds.h"
#include "gate/names/known_names.h"
#include "gate/policy.h"
#include "gate/project_limits.h"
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
/// same answer. Findings leave it with reviewers' decisions applied. Thread-safe, and cheap to
/// copy. Only Admission asks it.
class Gate {
 public:
  /// `policy` must outlive the gate.
  Gate(const Policy& policy, GateKnowledge knowledge);

  /// Gives this copy stricter verdicts for these rules. A weaker one has no effect.
  void Tighten(const std::map<Rule, Verdict>& rules);
  /// Has this copy hold releases to these ages too.
  void RequireAges(const std::vector<ReleaseAge>& ages) { project_ages_ = ages; }
  Verdict VerdictOf(Rule rule) const;

  /// Makes the tables of names now, rather than for the first name that needs them.
  void PrepareNames() const { Names().Prepare(); }

  /// Every rule that the candidate has the facts for.
  std::vector<Finding> Judge(const Candidate& candidate) const;
  /// Only the rules on which one version can differ from another.
  std::vector<Finding> JudgeVersion(const Candidate& candidate) const;
  /// Only lists, advisories and rejections: for what is not chosen by name from a registry.
  std::vector<Finding> JudgeListed(const Release& release) const;
  /// The advisories of a system's package. They name what it was built from, so no other question
  /// gives them.
  std::vector<Finding> JudgeSource(const Release& source) const;
  /// The rules about what an archive holds, and what its scripts did. Keeps findings that policy
  /// allows.
  std::vector<Finding> JudgeContent(const Candidate& candidate, const ContentFacts& facts) const;
  /// Refuses a name that is not valid, and says what it may have been meant for.
  std::vector<Finding> JudgeInvalidName(Ecosystem ecosystem, const std::string& name) const;

  /// For what comes from no registry. It always blocks.
  std::vector<Finding> JudgeForeign(const Subject& subject, const ForeignOrigin& origin,
                                    std::string_view location) const;

  /// A finding that a caller made, with the verdict that policy and reviewers give it.
  Finding Raise(const Subject& subject, const std::string& integrity, Rule rule,
                std::string message, std::string next_step = {}, std::string detail = {}) const;
  /// What a failure to fetch or verify a package amounts to. It always blocks, whatever the policy
  /// says, because the package was not checked.
  Finding Explain(const Error& failure) const;

  /// Whether, as policy has it, the name needs an allowed release to depend on it.
  bool IsUnfamiliar(const PackageId& package) const;
  /// Whether the name is much used, or has been looked after for years. No approval makes it so.
  bool IsEstablished(const Candidate& candidate) const;
  /// Whether the operator's lists, or a reviewer, have accepted this name.
  bool IsApprovedName(const PackageId& package) const;

  const Decisions& decisions() const { return known_->decisions; }
  const Result<Feeds>& feeds() const { return known_->feeds; }
  Timestamp now() const { return known_->now; }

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
  void MatchAdvisories(const Release& release, Findings& findings) const;
  void CheckHash(const Candidate& candidate, Findings& findings) const;
  void CheckAge(const Candidate& candidate, Findings& findings) const;
  void CheckPolicyAge(const Candidate& candidate, Findings& findings) const;
  void CheckProjectAge(const Candidate& candidate, Findings& findings) const;
  /// Turns a wait for want of a date into one question about the whole index.
  void SettleByIndex(const Candidate& candidate, Findings& findings) const;
  void CheckStanding(const RegistryFacts& facts, Findings& findings) const;

  // publication_rules.cc
  void CheckPublication(const Candidate& candidate, Findings& findings) const;
  // source_rules.cc
  Findings JudgePinnedSource(const Candidate& candidate) const;
  // code_rules.cc
  void CheckCode(const Candidate& candidate, const ContentFacts& facts, Findings& findings) const;
  // script_rules.cc
  Findings JudgeScript(const Release& release, ScriptFacts run) const;

  bool IsExempt(const PackageId& package) const;
  Finding Draft(Rule rule, std::string message, std::string next_step = {}) const;
  void Settle(const Subject& subject, const std::string& integrity, Finding& finding) const;
  Findings Settled(const Subject& subject, const std::string& integrity, Findings findings) const;

  struct Known {
    Known(const Policy& policy, GateKnowledge knowledge);

    Result<Feeds> feeds;
    Timestamp now;
    Decisions decisions;
    /// Why the feeds cannot be relied on, if they cannot.
    std::optional<Error> feed_trouble;
    PatternList malware;
    std::once_flag names_made;
    std::optional<KnownNames> names;
  };

  const Policy& policy_;
  std::shared_ptr<Known> known_;
  std::map<Rule, Verdict> tightened_;
  std::vector<ReleaseAge> project_ages_;
};

/// Makes a finding that would wait for a reviewer a warning. A policy's "deny" stands.
Finding AsWarning(Finding finding);
/// The same, if its detail says that honest releases commonly do likewise.
Finding SoftenedIfEveryday(Finding finding);

}  // namespace tidegate
