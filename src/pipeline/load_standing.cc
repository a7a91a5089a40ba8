#include "pipeline/load_standing.h"

#include <algorithm>

#include "store/reviews.h"

namespace tidegate {
namespace {

std::string FailureKey(const Candidate& candidate) {
  return fmt::format("{} {:.16}", Subject(candidate.release).ToString(),
                     Digest::Of(candidate.archive).Hex());
}

/// Another policy, the network or a reviewer's decision may be all that the load lacked.
Result<std::string> CircumstancesOf(const Context& context) {
  return fmt::format("{:.16} {} {}\n", Digest::Of(context.policy.text).Hex(),
                     context.http.offline(), TRY(context.store.reviews().Decisions()).size());
}

/// Empty if there is none that still counts.
Result<std::string> RecentFailure(const Context& context, const Admission& admission,
                                  const Candidate& candidate) {
  const std::optional<Memo> memo =
      TRY(context.store.memos().Find(MemoKind::kLoadFailure, FailureKey(candidate)));
  if (!memo) return "";
  // Whoever is stopped by it will mend the cause, and should not then have to wait.
  const std::int64_t kept_seconds = Blocks(NotLoaded(admission, candidate, "").verdict) ? 20 : 600;
  const std::string circumstances = TRY(CircumstancesOf(context));
  if (std::abs(Now() - memo->saved_at) > kept_seconds || !memo->value.starts_with(circumstances))
    return "";
  return memo->value.substr(circumstances.size());
}

}  // namespace

Result<LoadStanding> StandingOfLoad(const Context& context, const Admission& admission,
                                    const Candidate& candidate) {
  if (!admission.HasLoaded(candidate)) TRY(context.facts.Reread(candidate.release.package));
  // In this order, so that no load is taken as done without what it showed.
  if (admission.HasLoaded(candidate)) return LoadStanding{.findings = admission.Recall(candidate)};

  LoadStanding standing{.failure = TRY(RecentFailure(context, admission, candidate))};
  standing.is_due = standing.failure.empty();
  // A file that no microVM can install is judged by the release's other files.
  Candidate any_file = candidate;
  if (!candidate.file.empty()) any_file.archive.clear();
  standing.findings = admission.Recall(any_file);
  std::erase_if(standing.findings, [](const Finding& each) { return !each.is_about_code; });
  return standing;
}

Status NoteLoadFailure(const Context& context, const Candidate& candidate, std::string failure) {
  failure.insert(0, TRY(CircumstancesOf(context)));
  return context.store.memos().Save(MemoKind::kLoadFailure, FailureKey(candidate),
                                    {.value = std::move(failure), .saved_at = Now()});
}

Finding NotLoaded(const Admission& admission, const Candidate& candidate, std::string failure) {
  return admission.Raise(candidate.release, candidate.integrity, Rule::kNotLoaded,
                         std::move(failure),
                         "`tidegate doctor`, or a build of this release, says what is missing");
}

}  // namespace tidegate
