#include "trustgraph/sarif/sarif.h"

#include <set>

#include "core/digest.h"
#include "core/text.h"
#include "core/unicode.h"
#include "core/version.h"

namespace tidegate::trust {
namespace {

/// Even in plain text, SARIF reads brackets as a link and braces as a placeholder.
Json SarifMessage(std::string_view untrusted) {
  std::string text;
  for (const char c : Printable(untrusted)) {
    if (c == '\\' || c == '[' || c == ']') text += '\\';
    if (c == '{' || c == '}') text += c;
    text += c;
  }
  return Json::Object({{"text", text}});
}

std::string UriOfPath(std::string_view path) {
  return (path.starts_with('/') ? "file://" : "") + PercentEncoded(path, "/.-_~");
}

Json SarifLocation(const Subject& subject, const std::map<Subject, NamingLine>& places) {
  Json location = Json::Object();
  if (const auto place = places.find(subject); place != places.end()) {
    const auto& [path, line] = place->second;
    location.Add("physicalLocation",
                 Json::Object({{"artifactLocation", Json::Object({{"uri", UriOfPath(path)}})},
                               {"region", Json::Object({{"startLine", line}})}}));
  }
  location.Add("logicalLocations",
               Json::Array({Json::Object({{"name", subject.ToString()}, {"kind", "module"}})}));
  return location;
}

Json SarifResult(const Subject& subject, const ReportRow& row, const Finding& finding,
                 const Json& location) {
  std::string text = subject.ToString();
  if (!row.via.empty()) text += fmt::format(" (via {})", Join(row.via, " > "));
  text += fmt::format(": {}.", finding.message);
  if (const std::string next_step = row.NextStepFor(finding); !next_step.empty())
    text += fmt::format(" Next: {}.", next_step);

  Json properties =
      Json::Object({{"package", subject.ToString()}, {"verdict", NameOf(finding.verdict)}});
  if (!finding.detail.empty()) properties.Add("advisory", finding.detail);
  if (!finding.suggestion.empty()) properties.Add("suggestion", finding.suggestion);
  if (!finding.fixed_version.empty()) properties.Add("fixed_version", finding.fixed_version);
  // So that an alert stays the same one when the lines of a lockfile move.
  const Digest identity =
      Digest::Of(fmt::format("{} {} {}", subject.ToString(), NameOf(finding.rule), finding.detail));
  return Json::Object({{"ruleId", NameOf(finding.rule)},
                       {"level", Blocks(finding.verdict) ? "error" : "warning"},
                       {"message", SarifMessage(text)},
                       {"locations", Json::Array({location})},
                       {"partialFingerprints", Json::Object({{"tidegate/v1", identity.Hex()}})},
                       {"properties", properties}});
}

Json SarifRule(std::string_view name) {
  const std::string help = fmt::format(
      "The message says what was found and what to do next. tidegate's docs/gate.md describes "
      "the rule '{}'.",
      name);
  return Json::Object(
      {{"id", name},
       {"shortDescription", SarifMessage("Dependency check: " + ReplaceAll(name, "-", " "))},
       {"fullDescription",
        SarifMessage(fmt::format("tidegate's rule '{}' flagged a package.", name))},
       {"help", SarifMessage(help)},
       {"properties", Json::Object({{"tags", Json::Array({"security", "supply-chain"})}})}});
}

/// An empty list of results must not pass for a clean one if the check did not finish.
Json SarifInvocation(const Report& report) {
  Json notifications = Json::Array();
  for (const std::string& note : report.notes())
    notifications.Push(Json::Object({{"level", "note"}, {"message", SarifMessage(note)}}));
  if (const std::optional<Error>& error = report.error()) {
    const std::string text =
        error->message() + (error->hint().empty() ? "" : ". Next: " + error->hint());
    notifications.Push(Json::Object({{"level", "error"}, {"message", SarifMessage(text)}}));
  }
  return Json::Object(
      {{"executionSuccessful", !report.error() && report.Count(Verdict::kError) == 0},
       {"toolExecutionNotifications", notifications}});
}

}  // namespace

Json SarifOf(const Report& report, const std::vector<NamingFile>& files) {
  const std::map<Subject, NamingLine> places = FindNamingLines(report, files);
  std::set<std::string_view> rule_names;
  Json results = Json::Array();
  for (const auto& [subject, row] : report.rows()) {
    for (const Finding& finding : row.findings) {
      rule_names.insert(NameOf(finding.rule));
      results.Push(SarifResult(subject, row, finding, SarifLocation(subject, places)));
    }
  }
  Json rules = Json::Array();
  for (const std::string_view name : rule_names) rules.Push(SarifRule(name));
  const Json driver =
      Json::Object({{"name", "tidegate"}, {"version", ProductVersion()}, {"rules", rules}});
  Json run = Json::Object({{"tool", Json::Object({{"driver", driver}})},
                           {"invocations", Json::Array({SarifInvocation(report)})}});
  run.Add("results", std::move(results));
  return Json::Object({{"$schema",
                        "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                        "sarif-schema-2.1.0.json"},
                       {"version", "2.1.0"},
                       {"runs", Json::Array({run})}});
}

}  // namespace tidegate::trust
