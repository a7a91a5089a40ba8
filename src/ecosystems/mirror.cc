#include "ecosystems/mirror.h"

#include <algorithm>
#include <thread>

#include "pipeline/load_standing.h"

namespace tidegate {

bool Traffic::Pause(Clock::time_point since) {
  using namespace std::chrono_literals;
  // The longest wait stays below the time that any client gives a request.
  constexpr auto kLongest = 8s;
  constexpr auto kQuiet = 1s;
  const Clock::time_point now = Clock::now();
  const bool is_quiet = working_ == 1 && now - std::max(since, last_served_.load()) >= kQuiet;
  if (is_quiet || now - since >= kLongest) return false;
  --working_;
  std::this_thread::sleep_for(100ms);
  ++working_;
  return true;
}

std::optional<ClearedName> MirrorRequest::Clear(const Release& release) {
  Judged<ClearedName> cleared = context.admission.Clear(release, true);
  if (!cleared) report.Add(release, cleared.findings);
  return std::move(cleared.value);
}

std::optional<AdmittedRelease> MirrorRequest::Admit(const Candidate& candidate) {
  const auto since = Traffic::Clock::now();
  Judged<AdmittedRelease> admitted = context.admission.Admit(candidate);
  while (!admitted && LacksOnlyDependant(admitted.findings) && traffic_.Pause(since))
    admitted = context.admission.Admit(candidate);
  report.Add(candidate.release, admitted.findings);
  return std::move(admitted.value);
}

std::optional<Payload> MirrorRequest::Serve(const AdmittedRelease& release,
                                            const Result<ContentFacts>& facts,
                                            const CheckedArchive& archive) {
  if (!facts) return Fail(release.release(), facts.error());
  const Judged<AdmittedArchive> admitted = context.admission.AdmitArchive(release, *facts);
  report.Add(release.release(), admitted.findings);
  if (!admitted || !RememberDependants({{release.candidate(), archive.dependencies}}) ||
      !CheckLoad(release.candidate()))
    return std::nullopt;
  return archive.payload;
}

bool MirrorRequest::CheckLoad(const Candidate& candidate) {
  const Admission& admission = context.admission;
  if (admission.WhyLoad(candidate).empty()) return true;
  Result<LoadStanding> standing = StandingOfLoad(context, admission, candidate);
  if (!standing) standing = LoadStanding{.findings = {admission.Explain(standing.error())}};
  if (!standing->failure.empty())
    standing->findings.push_back(NotLoaded(admission, candidate, standing->failure));
  report.Add(candidate.release, standing->findings);
  if (Blocks(report.verdict())) return false;
  if (standing->is_due) awaited = candidate;
  return !standing->is_due;
}

bool MirrorRequest::RememberDependants(const std::vector<Dependant>& packages) {
  if (const Status kept = context.admission.RememberDependants(packages); !kept)
    report.Fail(kept.error());
  return !Blocks(report.verdict());
}

std::nullopt_t MirrorRequest::Fail(const Subject& subject, const Error& error) {
  is_absent = error.code() == Code::kNotFound;
  report.Add(subject, {context.admission.Explain(error)});
  return std::nullopt;
}

}  // namespace tidegate
