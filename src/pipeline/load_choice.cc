// Which releases are worth a microVM.

#include <algorithm>

#include "pipeline/admission.h"

namespace tidegate {

std::string Admission::WhyLoad(const Candidate& candidate) const {
  const CodePolicy& code = policy_.code;
  if (code.load == CodePolicy::Load::kNone || policy_.first_party.Covers(candidate.release))
    return "";
  if (code.load == CodePolicy::Load::kAll) return "the policy asks for all";
  if (candidate.registry &&
      gate_.now() - candidate.registry->published < code.young_days * kSecondsPerDay)
    return "it is young";
  if (!candidate.is_vouched_for && !gate_.IsEstablished(candidate)) return "it is not well known";
  const Result<std::vector<ContentFacts>> known = facts_.About(candidate);
  const auto has_concerns = [](const ContentFacts& facts) { return !facts.concerns.empty(); };
  return known && std::ranges::any_of(*known, has_concerns) ? "of what its code can do" : "";
}

}  // namespace tidegate
