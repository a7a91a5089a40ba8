#include "gate/report_json.h"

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

std::optional<Finding> ReadFinding(JsonView json) {
  const std::optional<Rule> rule = RuleNamed(json["rule"].Text());
  const std::string verdict_name = json["verdict"].Text();
  const std::optional<Verdict> verdict =
      verdict_name == "error" ? Verdict::kError : SettableVerdictNamed(verdict_name);
  if (!rule || !verdict) return std::nullopt;
  // Its review's key is not sent, but `next_step` already names the review.
  return Finding{
      .rule = *rule,
      .verdict = *verdict,
      .message = (json["observed"].IsTrue() ? "(would need review) " : "") + json["message"].Text(),
      .next_step = json["next_step"].Text(),
      .suggestion = json["suggestion"].Text(),
      .output = json["output"].Text(),
      .detail = json["advisory"].Text(),
      .fixed_version = json["fixed_version"].Text(),
      .wanted_version = json["wanted_version"].Text(),
      .lapses_at = ParseTimestamp(json["eligible_at"].Text()).value_or(0)};
}

}  // namespace

Json ToJson(const Report& report) {
  Json packages = Json::Array();
  for (const auto& [subject, row] : report.rows()) {
    // The runtime's packages are the same in every image; they are listed when they matter.
    if (subject.ecosystem.traits().is_system && row.findings.empty()) continue;
    packages.Push(ToJson(subject, row));
  }
  Json json = Json::Object({{"verdict", OutcomeOf(report.verdict())}});
  json.Add("packages", std::move(packages));
  if (report.feeds_used) {
    json.Add("lists", Json::Object({{"built_in_only", report.feeds_used->empty()},
                                    {"feeds", *report.feeds_used}}));
  }
  Json runtimes = Json::Object();
  for (const auto& [name, chosen] : report.runtimes) {
    runtimes.Add(name, Json::Object({{"version", chosen.version},
                                     {"source", chosen.source},
                                     {"reason", NullIfEmpty(chosen.reason)}}));
  }
  if (!report.runtimes.empty()) json.Add("runtimes", std::move(runtimes));
  if (!report.notes().empty()) json.Add("notes", report.notes());
  if (!report.unchecked_code.empty()) json.Add("unchecked_code", report.unchecked_code);
  if (const std::optional<Error>& error = report.error()) {
    json.Add("error", Json::Object({{"message", error->message()},
                                    {"next_step", NullIfEmpty(error->hint())}}));
  }
  return json;
}

std::optional<Report> ReadReport(JsonView json, Code error_code) {
  if (!json["packages"].IsArray()) return std::nullopt;
  Report report;
  for (const JsonView package : json["packages"].Items()) {
    const std::optional<Ecosystem> ecosystem = EcosystemNamed(package["ecosystem"].Text());
    if (!ecosystem || !package["findings"].IsArray()) return std::nullopt;
    ReportRow& row = report.Add({*ecosystem, package["name"].Text(), package["version"].Text()});
    row.via = package["via"].Strings();
    for (const JsonView item : package["findings"].Items()) {
      std::optional<Finding> finding = ReadFinding(item);
      if (!finding) return std::nullopt;
      row.findings.push_back(*std::move(finding));
    }
  }
  const std::string verdict = json["verdict"].Text();
  if (const JsonView error = json["error"]) {
    const bool is_the_denial = verdict == "deny" && report.verdict() != Verdict::kDeny;
    report.Fail(Error(is_the_denial ? Code::kIntegrity : error_code, "{}", error["message"].Text())
                    .Hint(error["next_step"].Text()));
  }
  for (std::string& note : json["notes"].Strings()) report.Note(std::move(note));
  for (const auto& [name, chosen] : json["runtimes"].Members()) {
    report.runtimes[std::string(name)] = {chosen["version"].Text(), chosen["source"].Text(),
                                          chosen["reason"].Text()};
  }
  report.unchecked_code = json["unchecked_code"].Text();
  if (json["lists"]) report.feeds_used = json["lists"]["feeds"].Strings();
  if (verdict != NameOf(Blocks(report.verdict()) ? report.verdict() : Verdict::kAllow))
    return std::nullopt;
  return report;
}

}  // namespace tidegate
