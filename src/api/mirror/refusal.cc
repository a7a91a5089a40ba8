#include "api/mirror/refusal.h"

#include <algorithm>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::api {
namespace {

std::string Sentence(const Subject& subject, const Finding& finding) {
  std::string_view verb = "refuses";
  if (finding.verdict == Verdict::kReview) verb = "holds back";
  if (finding.verdict == Verdict::kError) verb = "could not check";
  return fmt::format("tidegate {} {} ({}): {:.500}", verb, subject.ToString(), NameOf(finding.rule),
                     finding.message);
}

}  // namespace

std::string SafeLine(std::string_view text) {
  constexpr std::size_t kMostBytes = 1000;
  std::string line(text.substr(0, kMostBytes));
  std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

MirrorRefusal MirrorRefusal::Of(const MirrorRequest& asking) {
  const Report& report = asking.report;
  const int status = report.verdict() == Verdict::kError ? 503 : 403;
  for (const auto& [subject, row] : report.rows()) {
    if (row.verdict() != report.verdict()) continue;
    const Finding& finding = GravestOf(row.findings);
    std::string reason = Sentence(subject, finding);
    if (!row.via.empty()) reason += fmt::format(" (it comes inside {})", row.via.back());
    if (const std::string next = row.NextStepFor(finding); !next.empty())
      reason += ". Next: " + next;
    return {asking.is_absent ? 404 : status, SafeLine(reason)};
  }
  return {status, SafeLine("tidegate could not check: " + report.error().value().message())};
}

Response MirrorProblem(int status, std::string_view reason) {
  const Json problem = Json::Object({{"type", "about:blank"},
                                     {"title", "Not served"},
                                     {"status", status},
                                     {"detail", reason},
                                     {"error", reason}});
  return {.status = status,
          .content_type = "application/problem+json",
          .body = problem.Compact(),
          .headers = {{"Cache-Control", "no-store"}},
          .reason_phrase = std::string(reason)};
}

std::string WhyWithheld(const PackageId& package, const WithheldRelease& withheld) {
  return SafeLine(Sentence(Release{package, withheld.version}, withheld.finding));
}

}  // namespace tidegate::api
