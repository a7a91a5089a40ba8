#include "gate/report_reader.h"

namespace tidegate {
namespace {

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
  if (json["lists"]) report.feeds_used = json["lists"]["feeds"].Strings();
  if (verdict != NameOf(Blocks(report.verdict()) ? report.verdict() : Verdict::kAllow))
    return std::nullopt;
  return report;
}

}  // namespace tidegate
