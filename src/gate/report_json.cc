#include "gate/report_json.h"

#include "core/debian/traits.h"

namespace tidegate {
namespace {

/// Only a finding says "warn"; for a package or a command, a warning is an allow.
std::string_view OutcomeOf(Verdict verdict) {
  return NameOf(Blocks(verdict) ? verdict : Verdict::kAllow);
}

Json ToJson(const Finding& finding, const ReportRow& row) {
  Json json = Json::Object({{"rule", NameOf(finding.rule)},
                            {"verdict", NameOf(finding.verdict)},
                            {"message", finding.message},
                            {"suggestion", NullIfEmpty(finding.suggestion)},
                            {"next_step", NullIfEmpty(row.NextStepFor(finding))}});
  const auto add = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) json.Add(key, text);
  };
  add("output", finding.output);
  add("advisory", finding.detail);
  add("fixed_version", finding.fixed_version);
  add("wanted_version", finding.wanted_version);
  if (finding.lapses_at != 0) json.Add("eligible_at", FormatTimestamp(finding.lapses_at));
  if (finding.review) json.Add("review_id", finding.review->Id());
  if (finding.IsObserved()) json.Add("observed", true);
  return json;
}

Json ToJson(const Subject& subject, const ReportRow& row) {
  Json findings = Json::Array();
  for (const Finding& finding : row.findings) findings.Push(ToJson(finding, row));
  Json json = Json::Object({{"ecosystem", NameOf(subject.ecosystem)},
                            {"name", subject.name},
                            {"version", NullIfEmpty(subject.version)},
                            {"verdict", OutcomeOf(row.verdict())}});
  json.Add("findings", std::move(findings));
  if (!row.via.empty()) json.Add("via", row.via);
  return json;
}

}  // namespace

Json ToJson(const Report& report) {
  Json packages = Json::Array();
  for (const auto& [subject, row] : report.rows()) {
    // The runtime's packages are the same in every image; they are listed when they matter.
    if (subject.ecosystem == debian::kEcosystem && row.findings.empty()) continue;
    packages.Push(ToJson(subject, row));
  }
  Json json = Json::Object({{"verdict", OutcomeOf(report.verdict())}});
  json.Add("packages", std::move(packages));
  if (report.feeds_used) {
    json.Add("lists", Json::Object({{"built_in_only", report.feeds_used->empty()},
                                    {"feeds", *report.feeds_used}}));
  }
  if (!report.notes().empty()) json.Add("notes", report.notes());
  if (const std::optional<Error>& error = report.error()) {
    json.Add("error", Json::Object({{"message", error->message()},
                                    {"next_step", NullIfEmpty(error->hint())}}));
  }
  return json;
}

}  // namespace tidegate
