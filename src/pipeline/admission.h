#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gate/gate.h"
#include "gate/report.h"
#include "imagebuild/oci_image.h"
#include "pipeline/admitted.h"
#include "pipeline/fact_store.h"

namespace tidegate {

/// How one command differs from another in what it asks.
struct Scope {
  enum class Scripts : std::uint8_t {
    kUnlessPolicySkips,
    kSkipped,
    /// By another installer, which does not know what policy skips.
    kAlwaysRun,
  };

  /// A project's own, which count where they are stricter than the policy.
  std::map<Rule, Verdict> rules;
  /// What a script did counts only where it would run. Nothing keeps the wider scope's.
  std::optional<Scripts> scripts;
  /// Whether each admitted release will have its archive opened and judged. If not, it is judged by
  /// what is known from earlier openings.
  bool opens_archives = false;
  /// Another installer heeds these by itself, as far as its command line lets it.
  ProjectLimits limits;
  /// If there are any, no other release is loaded for its own sake.
  std::set<Release> only_loads;
};

/// A release that comes in with others.
struct Dependant {
  Candidate candidate;
  /// As its registry says.
  std::vector<PackageId> dependencies;
  /// Whether an allowed release that is not among these packages needs it, as for a build tool.
  bool is_vouched_for_outside = false;
};

/// The only caller of the gate, and the only maker of the types in admitted.h. It adds what this
/// home has learnt to every question, so that all commands give one answer about a release.
/// Thread-safe.
class Admission {
 public:
  /// `facts` must outlive it.
  Admission(const Policy& policy, GateKnowledge knowledge, FactStore& facts);
  Admission Within(const Scope& scope) const;
  /// Is told of each release that a copy, in whatever scope, is asked to admit. From any thread.
  using Watcher = std::function<void(const Admission&, const Candidate&)>;
  Admission Watched(Watcher watcher) const;

  // Names, before any registry is asked.

  Judged<PackageId> ParseName(Ecosystem ecosystem, const std::string& name) const;
  /// The version may be empty. `is_dependency` leaves out `unfamiliar`, for a later stage to
  /// decide.
  Judged<ClearedName> Clear(const Release& release, bool is_dependency = false) const;
  /// By lists, advisories and rejections alone: for what is not chosen by name from a registry.
  Judged<ClearedName> ClearListed(const Release& release) const;

  // Releases, by their registry's metadata. With none, these judge all that is known locally.

  /// What would make a resolver pass this version over for another.
  std::vector<Finding> Objections(const Candidate& candidate) const;
  /// Says that `chosen` stands in for a version that had these objections.
  Finding HeldBack(const Candidate& chosen, const std::string& wanted,
                   const std::vector<Finding>& objections) const;
  Judged<AdmittedRelease> Admit(Candidate candidate) const;
  /// An allowed release's dependencies are not `unfamiliar`, nor theirs in turn; packages that only
  /// depend on one another stay so. Gives each a row in `report`, and sets its `is_vouched_for`.
  std::map<Release, AdmittedRelease> AdmitTogether(std::vector<Dependant>& packages,
                                                   Report& report) const;
  /// So that later commands find their dependencies familiar, for as long as they are allowed.
  Status RememberDependants(const std::vector<Dependant>& packages) const;
  /// Lets a release be read even while it waits for review.
  Judged<ReadableRelease> ClearForReview(Candidate candidate) const;
  /// A package of the operating system, which lists may also name by what it was built from, as
  /// advisories do. Those are about the runtime's own release, and say nothing of a base image.
  Judged<AdmittedRelease> AdmitSystem(const Release& binary, const Release& source,
                                      bool is_from_base = false) const;
  /// One that has no source package, and whose index gives its date.
  Judged<AdmittedRelease> AdmitSystem(Candidate candidate) const;

  // Archives and scripts. These store the facts, whatever the policy says of them.

  /// A release may have several archives, of which different ones suit these.
  enum class Compared : std::uint8_t { kNativeCode, kSourceCode };
  /// Nothing if that release has no archive to compare with.
  using EarlierOpener =
      std::function<Result<std::optional<ArchiveFacts>>(const ReadableRelease&, Compared)>;
  /// Adds to `facts` how what the archive holds differs from the releases before. Opens those only
  /// if that could matter, and none that is denied.
  void CompareWithEarlier(const ReadableRelease& release, const EarlierOpener& open,
                          ContentFacts& facts) const;
  /// Whether the command leaves its load to another.
  bool SparesLoad(const Release& release) const {
    return !only_loads_.empty() && !only_loads_.contains(release);
  }
  /// Whether even a command that needs no archive should read its code.
  bool IsWorthReading(const Candidate& candidate) const;
  /// Whether Learn() has been told what today's reader finds in that archive. To keep builds quick,
  /// that is noted only for one that is worth reading, or by NoteRead().
  bool HasRead(const Candidate& candidate) const;
  void NoteRead(const Candidate& candidate, const ContentFacts& facts) const;
  /// Judges only what this home has learnt of it.
  std::vector<Finding> Recall(const Candidate& candidate) const {
    return JudgeLearnt(candidate, opens_archives_);
  }
  /// Judges new facts, with all others that are known of that archive.
  std::vector<Finding> Learn(const ReadableRelease& release, const ContentFacts& facts) const;
  /// Passes on the outcome of opening an archive, and remembers if that was unsafe.
  template <typename Archive>
  Result<Archive> NoteIfUnsafe(const ReadableRelease& release, Result<Archive> opened) const {
    if (opened.FailedWith(Code::kUnsafeArchive)) {
      Keep(release.candidate(), {.archive = release.candidate().archive,
                                 .how = "open",
                                 .hazard = opened.error().message()});
    }
    return opened;
  }
  Judged<AdmittedArchive> AdmitArchive(const AdmittedRelease& release,
                                       const ContentFacts& facts) const;
  /// Judges what a project's patches have `added` to an archive. That says nothing of the release,
  /// so nothing is stored, and a decision is bound to `integrity`, which covers the patches.
  std::vector<Finding> JudgePatched(const AdmittedRelease& release, const std::string& integrity,
                                    const ArchiveFacts& added) const;
  /// `run_key` covers all that the script could see.
  std::vector<Finding> LearnFromScript(const AdmittedArchive& archive, const std::string& run_key,
                                       ScriptFacts run) const;
  /// Nothing if `report`, which is the whole command's, blocks.
  static std::optional<AdmittedSet> AdmitAll(std::vector<AdmittedArchive> archives,
                                             const Report& report);

  /// The operating system's archives have no rules: its signed index answers for them.
  static AdmittedSet AdmitSystemSet(const std::vector<AdmittedRelease>& packages);

  // Loading. A `base` names what a release ran on, if its project chose that or changed the code.

  /// Why its code is to be imported in a microVM and watched; empty if it need not be.
  std::string WhyLoad(const Candidate& candidate) const;
  /// Whether this home has loaded that very archive. If the asker `lacks_nothing` that the release
  /// needs, a load that did lack something does not count.
  bool HasLoaded(const Candidate& candidate, std::string_view base = {},
                 bool lacks_nothing = false) const;
  /// What reading its archive found, the gravest first.
  std::vector<CodeConcern> ConcernsOf(const Candidate& candidate) const;
  std::vector<Finding> LearnFromLoad(const AdmittedArchive& archive, std::string_view base,
                                     ScriptFacts run) const;

  // Images.

  /// Adds to an image's evidence all that Replay() needs. `run_keys` are those of its own scripts.
  Status Testify(const AdmittedSet& set, const std::set<std::string>& run_keys,
                 const ImageContents& image, const Report& report, Json& evidence) const;
  /// Judges an image by today's policy, with no network. `source_of` is as for AdmitSystem().
  std::optional<AdmittedImage> Replay(JsonView evidence, const ImageContents& image,
                                      const std::function<Release(const Release&)>& source_of,
                                      Report& report) const;

  // What an ecosystem notices itself, such as in a lockfile.

  /// Gives it the verdict of policy and reviewers. An image keeps it, to be judged again.
  Finding Raise(const Subject& subject, const std::string& integrity, Rule rule,
                std::string message, std::string next_step = {}) const;
  /// For what comes from no registry. It always blocks.
  std::vector<Finding> Foreign(const Subject& subject, const ForeignOrigin& origin,
                               std::string_view location) const {
    return gate_.JudgeForeign(subject, origin, location);
  }
  /// What a failure to fetch or verify a package amounts to. It always blocks.
  Finding Explain(const Error& failure) const { return gate_.Explain(failure); }

  /// Whether the operator's lists, or a reviewer, have accepted this name.
  bool IsApprovedName(const PackageId& package) const { return gate_.IsApprovedName(package); }
  /// The setting by which the project forbids a release's install scripts; empty if there is none.
  std::string ScriptBanOn(const Release& release) const {
    return script_ban_ ? script_ban_(release) : "";
  }
  /// Makes the tables of names now, rather than for the first name that needs them.
  void PrepareNames() const { gate_.PrepareNames(); }

 private:
  friend class Context;
  using Findings = std::vector<Finding>;

  /// The findings from metadata, and those from what was learnt before.
  struct Standing {
    /// Only a denial among `learnt` counts here, so that waiting for a review of its script changes
    /// neither which version is chosen nor what its dependencies are found to be.
    bool Passes() const { return !Blocks(WorstOf(listed)) && WorstOf(learnt) < Verdict::kError; }
    bool Vouches() const;

    Findings listed;
    Findings learnt;
  };

  Standing Weigh(const Candidate& candidate) const;
  /// The same, after asking the home for an allowed dependant if the name needs one.
  Standing WeighWithDependants(Candidate& candidate) const;
  std::vector<Standing> WeighTogether(std::vector<Dependant>& packages,
                                      const std::vector<bool>& was_blocked) const;
  Result<bool> HasAllowedDependant(const PackageId& package) const;
  Judged<AdmittedRelease> Conclude(Candidate candidate, Standing standing) const;
  Findings JudgeKnown(const Candidate& candidate,
                      const std::function<bool(ContentFacts&)>& counts) const;
  Findings JudgeLearnt(const Candidate& candidate, bool will_open) const;
  std::vector<EarlierArchive> CompareNativeCode(const ReadableRelease& release,
                                                const EarlierOpener& open) const;
  void CompareSourceCode(const ReadableRelease& release, const EarlierOpener& open,
                         ContentFacts& facts) const;
  Findings Keep(const Candidate& candidate, const ContentFacts& facts) const;
  bool WouldRun(const Candidate& candidate, const ContentFacts& facts) const;

  const Policy& policy_;
  Gate gate_;
  FactStore& facts_;
  Scope::Scripts scripts_ = Scope::Scripts::kUnlessPolicySkips;
  bool opens_archives_ = false;
  std::set<Release> only_loads_;
  Watcher watcher_;
  std::function<std::string(const Release&)> script_ban_;
  std::map<std::string, std::string, std::less<>> scope_registries_;
};

/// The releases with which its code may be compared. The oldest is best, and comes first, since a
/// hijack may be published twice.
std::vector<EarlierRelease> BaselinesOf(const Candidate& candidate);
/// Whether reading or loading a release's code gave a reason to block it.
inline bool HoldsForCode(const Finding& finding) {
  return finding.is_about_code && Blocks(finding.verdict);
}

/// Whether a dependant that is allowed is all that a release with these findings lacks.
bool LacksOnlyDependant(std::vector<Finding> findings);

/// Picks the first release that has no objection out of those offered to it, best first.
class VersionChoice {
 public:
  explicit VersionChoice(const Admission& admission) : admission_(admission) {}

  /// Returns whether to stop offering.
  bool Offer(Candidate candidate);
  /// The allowed one; failing that the first, so that its findings can be reported.
  const Candidate& chosen() const { return allowed_ ? *allowed_ : *wanted_; }
  /// Says what was wanted, what was chosen and why, if the two differ.
  std::vector<Finding> Explain() const;

 private:
  const Admission& admission_;
  std::optional<Candidate> wanted_;
  std::vector<Finding> objections_;
  std::optional<Candidate> allowed_;
};

}  // namespace tidegate
