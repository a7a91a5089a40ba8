#include "gate/decision_file.h"

#include <algorithm>

#include "core/limits.h"
#include "core/package_id.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "gate/finding.h"

namespace tidegate {
namespace {

Timestamp ReadTime(SettingsReader& table, std::string_view key) {
  std::string text;
  table.Read(key, text);
  const std::optional<Timestamp> time = ParseTimestamp(text);
  if (!time && !text.empty()) table.Reject(key, "must be a date such as 2027-01-31");
  return time.value_or(0);
}

ReviewKey ReadKey(SettingsReader& table) {
  std::string package;
  ReviewKey key;
  table.Read("package", package);
  table.Read("rule", key.rule);
  table.Read("version", key.version);
  table.Read("integrity", key.integrity);
  table.Read("detail", key.detail);

  const auto [prefix, name] = Cut(package, ":");
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
  const Result<PackageId> id =
      ecosystem ? PackageId::Parse(*ecosystem, name) : Error(Code::kBadInput, "no ecosystem");
  if (id) {
    key.ecosystem = NameOf(id->ecosystem());
    key.name = id->name();
  } else {
    std::vector<std::string> forms;
    for (const Ecosystem each : RegistryEcosystems())
      forms.push_back(fmt::format(R"("{}:name")", NameOf(each)));
    table.Reject("package", "must be like " + JoinWithOr(forms));
  }
  key.rule = ToLower(key.rule);
  const std::optional<Rule> rule = RuleNamed(key.rule);
  if (!rule || FixedVerdictOf(*rule)) {
    table.Reject("rule", "must be a rule that can need review");
  } else if (IsAboutName(*rule) && !(key.version + key.integrity).empty()) {
    table.Reject("version", "does not apply: this rule is about the name");
  } else if (rule == Rule::kSetAside && (key.version.empty() || key.detail.empty())) {
    table.Reject("version", "and detail must give one release and one advisory's id");
  }
  return key;
}

Decision ReadDecision(SettingsReader& table) {
  Decision decision{.key = ReadKey(table)};
  std::string outcome;
  table.Read("outcome", outcome);
  outcome = ToLower(outcome);
  if (outcome != "approved" && outcome != "rejected") {
    table.Reject("outcome", R"(must be "approved" or "rejected")");
  }
  decision.approved = outcome == "approved";
  const std::optional<Rule> rule = RuleNamed(decision.key.rule);
  if (decision.approved && rule == Rule::kTooNew && decision.key.integrity.empty()) {
    table.Reject("integrity", "must give the hash of the archive that is approved");
  }
  table.Read("by", decision.by);
  table.Read("reason", decision.reason);
  if (decision.by.empty()) table.Reject("by", "must say who decided");
  if (decision.reason.empty()) table.Reject("reason", "must say why");
  decision.decided_at = ReadTime(table, "decided_at");
  decision.expires_at = ReadTime(table, "expires_at");
  return decision;
}

}  // namespace

std::string FormatDecisions(std::vector<Decision> decisions) {
  std::ranges::sort(decisions, {}, &Decision::key);
  std::string text = "# Review decisions for tidegate.\nversion = 1\n";
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) text += fmt::format("{} = {}\n", key, TomlString(value));
  };
  for (const Decision& decision : decisions) {
    text += "\n[[decision]]\n";
    add("package", decision.key.ecosystem + ":" + decision.key.name);
    add("version", decision.key.version);
    add("integrity", decision.key.integrity);
    add("rule", decision.key.rule);
    add("detail", decision.key.detail);
    add("outcome", decision.approved ? "approved" : "rejected");
    add("by", decision.by);
    add("reason", decision.reason);
    if (decision.decided_at != 0) add("decided_at", FormatTimestamp(decision.decided_at));
    if (decision.expires_at != 0) add("expires_at", FormatTimestamp(decision.expires_at));
  }
  return text;
}

Result<std::vector<Decision>> ParseDecisions(std::string_view text) {
  TRY(CheckNoConflictMarkers(text));
  const JsonDocument document = TRY(ParseToml(text));
  SettingsReader root(document.root());
  std::int64_t version = 1;
  root.Read("version", version, 1, 1);
  std::vector<Decision> decisions;
  for (SettingsReader& table : root.Tables("decision")) decisions.push_back(ReadDecision(table));
  TRY(root.Finish());
  return decisions;
}

Result<std::vector<Decision>> LoadDecisions(const Path& file) {
  const std::string text = TRY(ReadFile(file, limits::kProjectFileBytes).As(Code::kBadInput));
  return ParseDecisions(text)
      .While(file.string())
      .Hint("docs/reference/formats.md describes the file");
}

}  // namespace tidegate
