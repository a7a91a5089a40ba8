// The gate's rule about a package from a repository or a URL.

#include "gate/gate.h"

namespace tidegate {

std::vector<Finding> Gate::JudgePinnedSource(const Candidate& candidate) const {
  const PinnedSource& source = candidate.source.value();
  const PackageId& package = candidate.release.package;
  const std::string location = source.Location();
  // With no version, which only fetching it may tell.
  Finding finding =
      Raise(package, source.pin, Rule::kPinnedSource,
            fmt::format("it comes from {} {} {}, and from no approved registry; nothing is fetched "
                        "from there without approval",
                        location, source.is_repository ? "at commit" : "with the hash", source.pin),
            "depend on a release from the approved registry if there is one", location);
  // Observing would otherwise let any project send the host anywhere.
  if (finding.review) finding.verdict = Verdict::kReview;
  for (const Decision* decision : decisions().About(package.ecosystem(), package.name())) {
    const ReviewKey& key = decision->key;
    if (decision->approved || key.rule != NameOf(Rule::kPinnedSource) ||
        key.integrity != source.pin)
      continue;
    finding = {.rule = Rule::kPinnedSource,
               .verdict = Verdict::kDeny,
               .message = fmt::format("{} rejected it: {}", decision->by, decision->reason),
               .next_step = "choose another package or source"};
  }
  // Whether its name is familiar, or a known mistake, is about what a registry has under it.
  Findings findings = JudgeVersion(candidate);
  if (finding.verdict != Verdict::kAllow) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace tidegate
