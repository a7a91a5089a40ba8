#include "gate/gate.h"

#include "core/embedded.h"
#include "core/text.h"

namespace tidegate {

Gate::Gate(const Policy& policy) : policy_(policy) {
  for (const std::string_view line : Words(EMBEDDED_FILE(malware_list), "\n")) {
    if (line.starts_with('#')) continue;
    const auto [releases, reason] = Cut(line, "\t");
    malware_.push_back({*ReleasePattern::Parse(releases), std::string(reason)});
  }
}

std::vector<Finding> Gate::JudgeListed(const Release& release) const {
  std::vector<Finding> findings;
  for (const auto& [releases, reason] : malware_) {
    if (!releases.Covers(release)) continue;
    findings.push_back(Raise(Rule::kMalware, "known malware: " + reason,
                             releases.Covers(release.package)
                                 ? "remove this package"
                                 : "pin a release that the incident did not touch"));
  }
  for (const ReleasePattern& entry : policy_.denylist) {
    if (!entry.Covers(release)) continue;
    findings.push_back(Raise(Rule::kDenylist,
                             fmt::format("the policy denies '{}'", entry.ToString()),
                             "choose another package or release"));
  }
  return findings;
}

Finding Gate::Raise(Rule rule, std::string message, std::string next_step) const {
  return {.rule = rule,
          .verdict = policy_.VerdictOf(rule),
          .message = std::move(message),
          .next_step = std::move(next_step)};
}

Finding Gate::Explain(const Error& failure) const {
  Rule rule = Rule::kCouldNotCheck;
  if (failure.code() == Code::kIntegrity) rule = Rule::kIntegrity;
  if (failure.code() == Code::kUnsafeArchive) rule = Rule::kUnsafeArchive;
  if (failure.code() == Code::kNotFound && Blocks(policy_.VerdictOf(Rule::kNotFound))) {
    return Raise(Rule::kNotFound, failure.message(),
                 "check the name and version; the release may have been withdrawn");
  }
  return Raise(rule, failure.message(), failure.hint());
}

}  // namespace tidegate
