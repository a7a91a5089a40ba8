// Which releases are worth a microVM, and which have had one.

#include <algorithm>
#include <utility>

#include "pipeline/admission.h"

namespace tidegate {
namespace {

std::string HowLoaded(std::string_view base) {
  return base.empty() ? "load" : fmt::format("load:{}", base);
}

}  // namespace

std::string Admission::WhyLoad(const Candidate& candidate) const {
  const CodePolicy& code = policy_.code;
  if (code.load == CodePolicy::Load::kNone || policy_.first_party.Covers(candidate.release))
    return "";
  if (code.load == CodePolicy::Load::kAll) return "the policy has every release loaded";
  const std::optional<RegistryFacts>& registry = candidate.registry;
  // To a new home, all that an index without dates holds would look young.
  if (registry && gate_.now() - registry->published < code.young_days * kSecondsPerDay &&
      !(registry->undated_index && gate_.IsEstablished(candidate)))
    return "it is young";
  if (candidate.source) return "it comes from no registry";
  if (!candidate.is_vouched_for && !gate_.IsEstablished(candidate)) return "it is not well known";
  const std::vector<CodeConcern> concerns = ConcernsOf(candidate);
  if (concerns.empty() || (concerns.front().weight == CodeConcern::Weight::kNotable &&
                           IsWellKnown(candidate.release.package)))
    return "";
  return "its code needs a closer look";
}

std::vector<CodeConcern> Admission::ConcernsOf(const Candidate& candidate) const {
  Result<std::vector<ContentFacts>> known = facts_.About(candidate);
  if (!known) return {};
  const auto found =
      std::ranges::find_if(*known, [](const ContentFacts& each) { return !each.concerns.empty(); });
  return found == known->end() ? std::vector<CodeConcern>() : std::move(found->concerns);
}

bool Admission::HasLoaded(const Candidate& candidate, std::string_view base,
                          bool lacks_nothing) const {
  const auto counts = [&](const ContentFacts& facts) {
    if (!facts.script || facts.archive != candidate.archive) return false;
    const ScriptFacts& run = *facts.script;
    if ((lacks_nothing && run.was_lacking) ||
        (!run.hang.empty() && run.timeout_seconds < policy_.code.load_timeout_seconds))
      return false;
    // No question recalls what was seen on a project's own base, so that must be seen again.
    return facts.how == HowLoaded("") ||
           (facts.how == HowLoaded(base) && gate_.JudgeContent(candidate, facts).empty());
  };
  const Result<std::vector<ContentFacts>> known = facts_.About(candidate);
  return known && std::ranges::any_of(*known, counts);
}

std::vector<Finding> Admission::LearnFromLoad(const AdmittedArchive& archive, std::string_view base,
                                              ScriptFacts run) const {
  run.is_load = true;
  run.is_on_own_base = !base.empty();
  // What was seen counts, but the load is still due.
  const std::string how = run.behaviour.gap.empty() ? HowLoaded(base) : "part-" + HowLoaded(base);
  const Candidate& candidate = archive.candidate();
  return Keep(candidate, {.archive = candidate.archive, .how = how, .script = std::move(run)});
}

}  // namespace tidegate
