#include "api/mirror/refusal.h"

#include <algorithm>

#include "api/mirror/client.h"
#include "api/mirror/escaping.h"
#include "core/npm/traits.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

std::string Sentence(const Subject& subject, const Finding& finding) {
  std::string_view verb = "refuses";
  if (finding.verdict == Verdict::kReview) verb = "holds back";
  if (finding.verdict == Verdict::kError) verb = "could not check";
  return fmt::format("tidegate {} {} ({}): {:.500}", verb, subject.ToString(), NameOf(finding.rule),
                     finding.message);
}

/// Readable where it stands in a URL.
std::string Slug(std::string_view reason) {
  std::string slug(reason);
  std::ranges::replace_if(slug, [](char c) { return !IsAlphanumericOr({&c, 1}, "-.,:@()"); }, '_');
  return slug;
}

Response RedirectTo(std::string location) {
  return {.status = 303,
          .headers = {{"Location", std::move(location)}, {"Cache-Control", "no-store"}}};
}

}  // namespace

MirrorRefusal MirrorRefusal::Of(const mirror::Inquiry& inquiry) {
  const Report& report = inquiry.report;
  const int status = report.verdict() == Verdict::kError ? 503 : 403;
  for (const auto& [subject, row] : report.rows()) {
    if (row.verdict() != report.verdict()) continue;
    const Finding& finding = mirror::GravestOf(row.findings);
    std::string reason = Sentence(subject, finding);
    if (!row.via.empty()) reason += fmt::format(" (it comes inside {})", row.via.back());
    if (const std::string next = row.NextStepFor(finding); !next.empty())
      reason += ". Next: " + next;
    return {inquiry.is_absent ? 404 : status, SafeLine(reason)};
  }
  return {status, SafeLine("tidegate could not check: " + report.error().value().message())};
}

Response MirrorRefusal::For(const Request& request, Ecosystem ecosystem, bool is_listing) const {
  Response response = MirrorProblem(status, reason);
  if (status != 403) return response;
  const Client client = ClientOf(request);
  if (ecosystem == npm::kEcosystem) {
    // bun prints only the last URL that it asked for.
    if (client == Client::kBun)
      return RedirectTo(request.origin + "/npm/-/refused/" + Slug(reason));
    // Of an archive's answer Yarn 1 prints nothing, except a Location that it cannot follow.
    if (client == Client::kYarnClassic && !is_listing)
      return RedirectTo("refused:/" + Slug(reason));
  } else if (is_listing && client == Client::kUv) {
    // uv takes a page's 403 for bad credentials, and drops its text.
    return MirrorProblem(422, reason);
  } else if (is_listing && client == Client::kPip) {
    // pip skips a page that fails in silence, but one of a strange type with a warning.
    response.status = 200;
    response.reason_phrase.clear();
    response.content_type = fmt::format("application/problem+json; reason=\"{}\"",
                                        ReplaceAll(ReplaceAll(reason, "\\", "/"), "\"", "'"));
  }
  return response;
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

Response RepeatRefusal() {
  return MirrorProblem(403, "tidegate refused the request that led here");
}

std::string WhyWithheld(const PackageId& package, const mirror::Withheld& withheld) {
  return SafeLine(Sentence(Release{package, withheld.version}, withheld.finding));
}

}  // namespace tidegate::api
