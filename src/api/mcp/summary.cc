#include "api/mcp/summary.h"

#include <algorithm>

#include "api/builds/job_table.h"
#include "api/model/text.h"
#include "core/digest.h"
#include "core/interpreter.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "resolver/version_files.h"

namespace tidegate::mcp {
namespace {

using model::Bounded;
using model::kMostNameCharacters;

constexpr std::size_t kMostFindings = 10;
constexpr std::size_t kMostOutputBytes = 1000;

std::string SpecIn(JsonView package) {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(package["ecosystem"].Text());
  if (!ecosystem) return "(unknown ecosystem)";
  return model::SpecOf({*ecosystem, package["name"].Text(), package["version"].Text()});
}

void AddFinding(JsonView package, JsonView finding, bool in_full, std::string& text, Json& list) {
  Json json = Json::Object();
  const auto add = [&](std::string_view key, const std::string& value) {
    if (value.empty()) return;
    json.Add(key, value);
    text += fmt::format(" {}={}", key, Json(value).Compact());
  };
  const auto copy = [&](std::string_view key) { add(key, Bounded(finding[key].Text())); };
  text += "\n-";
  add("package", SpecIn(package));
  for (const char* key : {"verdict", "rule", "suggestion", "review_id", "next_step"}) copy(key);
  if (in_full) {
    for (const char* key : {"advisory", "fixed_version", "wanted_version", "eligible_at"})
      copy(key);
    add("via", model::ChainOf(package["via"].Strings()));
  }
  add("untrusted_detail", Bounded(finding["message"].Text()));
  if (const std::string output = finding["output"].Text(); in_full) {
    add("untrusted_output",
        Bounded(output.substr(output.size() - std::min(output.size(), kMostOutputBytes)),
                kMostOutputBytes));
  }
  list.Push(std::move(json));
}

void AddRuntimes(JsonView report, Summary& summary) {
  for (const Interpreter* each : kInterpreters) {
    const std::string version = LeadingNumbers(report["runtimes"][each->name]["version"].Text());
    if (version.empty()) continue;
    summary.structured.Add(each->name, version);
    summary.text += fmt::format("\n{}={}", each->name, version);
  }
}

/// Adds the report to a summary whose headline is written.
Status AddReport(JsonView report, bool in_full, std::string_view name, Summary& summary) {
  if (!ReadReport(report)) {
    return Error(Code::kUnavailable, "the server's answer is not a report")
        .Hint("ask the operator to check the server");
  }
  const std::string verdict = report["verdict"].Text();
  const std::vector<JsonView> packages = report["packages"].Items();
  summary.is_error = verdict == "error";
  summary.structured.Add("verdict", verdict).Add("packages_checked", packages.size());
  summary.text +=
      fmt::format("Verdict: {} ({} checked).", verdict, Count(packages.size(), "package"));
  if (verdict == "review")
    summary.text += " A person must approve it; no tool can. Ask again afterwards.";

  Json findings = Json::Array();
  std::size_t count = 0;
  for (const std::string_view rank : {"deny", "error", "review", "warn"}) {
    for (const JsonView package : packages) {
      if (!name.empty() && package["name"].Text() != name) continue;
      for (const JsonView finding : package["findings"].Items()) {
        if (finding["verdict"].Text() != rank || ++count > kMostFindings) continue;
        AddFinding(package, finding, in_full, summary.text, findings);
      }
    }
  }
  summary.structured.Add("findings", std::move(findings));
  if (count > kMostFindings) {
    summary.structured.Add("more_findings", count - kMostFindings);
    summary.text += fmt::format("\n{} more findings are left out.", count - kMostFindings);
  }
  AddRuntimes(report, summary);
  std::vector<std::string> notes = report["notes"].Strings();
  // The last are about the check as a whole, such as a feed that it lacked.
  if (notes.size() > kMostFindings) notes.erase(notes.begin(), notes.end() - kMostFindings);
  for (std::string& note : notes) {
    note = Bounded(note);
    summary.text += "\nuntrusted_note=" + Json(note).Compact();
  }
  if (!notes.empty()) summary.structured.Add("untrusted_notes", notes);
  if (const JsonView error = report["error"]) {
    const Json detail = Bounded(error["message"].Text());
    const Json next_step = Bounded(error["next_step"].Text());
    summary.structured.Add("untrusted_error", detail).Add("next_step", next_step);
    summary.text +=
        fmt::format("\nuntrusted_error={} next_step={}", detail.Compact(), next_step.Compact());
  }
  if (count > 0 || !notes.empty() || report["error"])
    summary.text += fmt::format("\n{}", model::kUntrustedNotice);
  return Ok{};
}

}  // namespace

Summary Summary::Of(const Error& error) {
  const std::string message = Bounded(error.message());
  const std::string next_step = Bounded(error.hint());
  return {
      fmt::format("Verdict: error. untrusted_error={} next_step={}", Json(message).Compact(),
                  Json(next_step).Compact()),
      Json::Object({{"verdict", "error"}, {"untrusted_error", message}, {"next_step", next_step}}),
      true};
}

Result<Summary> Summary::OfReport(JsonView report) {
  Summary summary{.structured = Json::Object()};
  TRY(AddReport(report, false, "", summary));
  return summary;
}

Result<Summary> Summary::Explaining(JsonView report, std::string_view name) {
  Summary summary{.structured = Json::Object()};
  TRY(AddReport(report, true, name, summary));
  return summary;
}

Result<Summary> Summary::OfBuild(JsonView build) {
  const std::string id = Bounded(build["id"].Text(), kMostNameCharacters);
  const std::string state = Bounded(build["state"].Text(), kMostNameCharacters);
  Summary summary{fmt::format("Build {}: {}. ", id, state),
                  Json::Object({{"build_id", id}, {"state", state}})};
  if (!HasEnded(api::JobStateNamed(state))) {
    summary.text += "Call get_build to wait for it.";
    return summary;
  }
  if (const Result<Digest> image = Digest::Parse(build["image"].Text())) {
    summary.structured.Add("image", image->ToString());
    summary.text += fmt::format("Image: {}. ", image->ToString());
  }
  TRY(AddReport(build["report"], false, "", summary));
  return summary;
}

}  // namespace tidegate::mcp
