#include "api/hook/judge.h"

#include <algorithm>

#include "api/hook/installs.h"
#include "api/model/text.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "core/unicode.h"
#include "registry-mirror/url.h"

namespace tidegate::hook {
namespace {

constexpr std::size_t kMostReasons = 8;

std::string_view WithoutFinalSlash(std::string_view url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

/// Follows the name of a value that may quote a package.
std::string QuotedWithNextStep(std::string_view message, std::string_view next_step) {
  return Json(model::Bounded(message)).Compact() + (next_step.empty() ? "" : " Next: ") +
         model::Bounded(next_step);
}

std::string ReasonsIn(const Report& report) {
  std::vector<std::string> lines;
  for (const Verdict verdict : {Verdict::kDeny, Verdict::kError, Verdict::kReview}) {
    for (const auto& [subject, row] : report.rows()) {
      for (const Finding& finding : row.findings) {
        if (finding.verdict != verdict) continue;
        lines.push_back(fmt::format("{} {}{}{} ({}): untrusted_detail={}", NameOf(verdict),
                                    model::SpecOf(subject), row.via.empty() ? "" : " via ",
                                    model::ChainOf(row.via), NameOf(finding.rule),
                                    QuotedWithNextStep(finding.message, row.NextStepFor(finding))));
      }
    }
  }
  if (lines.size() > kMostReasons) {
    lines[kMostReasons] = fmt::format("and {} more", lines.size() - kMostReasons);
    lines.resize(kMostReasons + 1);
  }
  if (const std::optional<Error>& error = report.error()) {
    lines.push_back("untrusted_error=" + QuotedWithNextStep(error->message(), error->hint()));
  }
  lines.emplace_back(model::kUntrustedNotice);
  return Join(lines, "\n");
}

}  // namespace

Result<Answer> Judge(const Event& event, const GateAccess& gate) {
  const Installs installs = TRY(FindInstalls(event.script, event.folder));
  for (const std::string& url : installs.registries) {
    const std::vector<std::string> approved = TRY(gate.approved_registries());
    if (std::ranges::count(approved, WithoutFinalSlash(url), WithoutFinalSlash) > 0) continue;
    return Answer{
        Answer::Kind::kDeny,
        fmt::format("tidegate refuses this command: it takes packages from {:.200}, which "
                    "is not the approved registry. Next: leave the registry as it is.",
                    Printable(WithoutSecrets(url)))};
  }

  std::vector<VetRequest> requests;
  if (!installs.specs.empty()) requests.push_back({.source = {.specs = installs.specs}});
  for (const std::vector<std::string>& specs : installs.builds) {
    requests.push_back({.source = {.specs = specs}});
  }
  for (const ProjectInstall& project : installs.projects) {
    requests.push_back(
        {{.project = project.file, .selection = project.selection}, project.names_only});
  }
  Report all;
  for (const VetRequest& request : requests) {
    const Report report = TRY(gate.vet(request));
    for (const auto& [subject, row] : report.rows()) all.Add(subject, row.findings).via = row.via;
    if (report.error()) all.Fail(*report.error());
  }
  switch (all.verdict()) {
    case Verdict::kDeny:
      return Answer{Answer::Kind::kDeny, "tidegate refuses this install.\n" + ReasonsIn(all)};
    case Verdict::kError:
      return Answer{Answer::Kind::kDeny,
                    "tidegate could not check this install.\n" + ReasonsIn(all)};
    case Verdict::kReview:
      return Answer{Answer::Kind::kReview,
                    "tidegate holds this install for review.\n" + ReasonsIn(all)};
    default:
      return Answer();
  }
}

}  // namespace tidegate::hook
