// The gate's rules about how a release was published, which need its registry's metadata alone.

#include <algorithm>

#include "core/text.h"
#include "gate/candidate.h"
#include "gate/gate.h"
#include "gate/settled.h"

namespace tidegate {
namespace {

class PublicationJudge {
 public:
  PublicationJudge(const Gate& gate, const KnownNames& names, const Candidate& candidate)
      : gate_(gate), names_(names), candidate_(candidate) {}

  void CheckSignature(const Publication* publication) {
    using Signature = Publication::Signature;
    const Signature signature = publication ? publication->signature : Signature::kAbsent;
    if (signature == Signature::kInvalid) {
      Raise(Rule::kBadSignature, publication->signature_trouble,
            "tell the registry's operator: its metadata may have been altered on the way");
    } else if (gate_.VerdictOf(Rule::kUnsigned) == Verdict::kAllow) {
      // As by default, and behind most mirrors every release would be worded for nothing.
      return;
    } else if (signature == Signature::kUnchecked) {
      Raise(Rule::kUnsigned,
            "its signature could not be checked: " + publication->signature_trouble,
            fmt::format("pin the registry's keys under [{}] signing_keys",
                        NameOf(candidate_.release.package.ecosystem())));
    } else if (signature == Signature::kAbsent) {
      Raise(Rule::kUnsigned, "the registry gave no signature for it",
            "use a registry, or a mirror, that passes signatures on");
    }
  }

  void CheckScripts(const Publication& publication) {
    if (publication.scripts.empty()) return;
    const auto had_fewer = [&](const EarlierRelease& each) {
      return each.script_count < publication.scripts.size();
    };
    auto earlier = std::ranges::find_if(publication.earlier, had_fewer);
    if (earlier == publication.earlier.end()) {
      earlier = std::ranges::find_if(publication.earlier,
                                     [&](const EarlierRelease& each) { return WasRefused(each); });
    }
    if (earlier == publication.earlier.end()) return;
    // One that gains it along with an older line is how a hijack reaches every range.
    const bool is_everyday = !earlier->is_compatible && earlier == publication.earlier.begin();
    Finding& finding =
        had_fewer(*earlier)
            ? Raise(Rule::kNewScript,
                    fmt::format("it has an install script that {} did not have, which is how most "
                                "hijacked releases run their code",
                                earlier->version),
                    StayOn(*earlier), is_everyday)
            : Raise(
                  Rule::kNewScript,
                  fmt::format("it has an install script, as the refused {} did", earlier->version),
                  "see what it runs with `tidegate inspect`");
    for (const auto& [event, command] : publication.scripts) {
      if (!command.empty()) finding.output += fmt::format("{}: {:.600}\n", event, command);
    }
  }

  void CheckPublisher(const Publication& publication) {
    if (!publication.handover) return;
    const auto& [before, added] = *publication.handover;
    const bool adds_script = before.script_count < publication.scripts.size();
    const bool adds_stranger = std::ranges::any_of(added, [&](const std::string& name) {
      const Result<PackageId> package =
          PackageId::Parse(candidate_.release.package.ecosystem(), name);
      return !package || !names_.IsEstablished(*package);
    });
    const bool is_old_news = IsSettled() && !adds_stranger && !adds_script;
    std::vector<std::string> gains;
    if (!added.empty()) gains.push_back(fmt::format("a dependency on {:.300}", Join(added, ", ")));
    if (adds_script) gains.emplace_back("an install script");
    if (gains.empty() && is_old_news) return;
    Raise(Rule::kNewPublisher,
          fmt::format("it comes from {}, who had published no release up to {}{}{}",
                      publication.publisher, before.version, gains.empty() ? "" : ", and adds ",
                      Join(gains, " and ")),
          StayOn(before), gains.empty() || is_old_news || !before.is_compatible);
  }

  void CheckProvenance(const Publication& publication) {
    const auto earlier = std::ranges::find_if(publication.earlier, &EarlierRelease::has_provenance);
    if (publication.has_provenance || earlier == publication.earlier.end()) return;
    Raise(Rule::kLostProvenance,
          fmt::format("{} came with provenance and this release does not, as when a stolen token "
                      "publishes in place of the project's CI",
                      earlier->version),
          StayOn(*earlier), IsSettled());
  }

  std::vector<Finding> Finish() && {
    std::erase_if(findings_, [](const Finding& each) { return each.verdict == Verdict::kAllow; });
    return std::move(findings_);
  }

 private:
  static std::string StayOn(const EarlierRelease& earlier) {
    return fmt::format("stay on {}, or see what changed with `tidegate inspect`", earlier.version);
  }

  /// Then its scripts are no precedent.
  bool WasRefused(const EarlierRelease& earlier) const {
    const Release release{candidate_.release.package, earlier.version};
    return std::ranges::any_of(gate_.JudgeListed(release), [](const Finding& finding) {
      return finding.verdict == Verdict::kDeny &&
             (finding.rule == Rule::kMalware || finding.rule == Rule::kNewScript);
    });
  }

  /// So many have installed it, for so long, that an attack would be in the advisories.
  bool IsSettled() const {
    return gate_.now() - candidate_.registry->published >= kSettledSeconds &&
           names_.IsEstablished(candidate_.release.package);
  }

  Finding& Raise(Rule rule, std::string message, std::string next_step, bool is_everyday = false) {
    Finding finding = gate_.Raise(candidate_.release, candidate_.integrity, rule,
                                  std::move(message), std::move(next_step));
    return findings_.emplace_back(is_everyday ? AsWarning(std::move(finding)) : std::move(finding));
  }

  const Gate& gate_;
  const KnownNames& names_;
  const Candidate& candidate_;
  std::vector<Finding> findings_;
};

}  // namespace

void Gate::CheckPublication(const Candidate& candidate, Findings& findings) const {
  const Publication* publication = candidate.registry->publication.get();
  PublicationJudge judge(*this, Names(), candidate);
  if (candidate.release.package.ecosystem().traits().signs_releases)
    judge.CheckSignature(publication);
  if (publication != nullptr && !policy_.first_party.Covers(candidate.release)) {
    judge.CheckScripts(*publication);
    judge.CheckPublisher(*publication);
    judge.CheckProvenance(*publication);
  }
  std::ranges::move(std::move(judge).Finish(), std::back_inserter(findings));
}

Finding AsWarning(Finding finding) {
  if (finding.review) {
    finding.review.reset();
    finding.verdict = Verdict::kWarn;
  }
  return finding;
}

}  // namespace tidegate
