#include "trustgraph/sarif.h"

#include <algorithm>
#include <set>
#include <span>

#include "core/digest.h"
#include "core/text.h"
#include "core/unicode.h"
#include "core/version.h"

namespace tidegate::trust {
namespace {

using TextLines = std::span<const std::string_view>;

constexpr std::string_view kNameEnds = "\"'@:=<>!~[;,( \t\r";
constexpr std::size_t kLinesToVersion = 4;

/// The name that `text` starts with.
std::string_view LeadingName(std::string_view text) {
  for (const Ecosystem ecosystem : AllEcosystems()) {
    std::string_view rest = text;
    if (!ecosystem.traits().is_system && Consume(rest, NameOf(ecosystem)) && Consume(rest, ":"))
      text = rest;
  }
  Consume(text, "/");
  constexpr std::string_view kFolder = "node_modules/";
  const std::string_view path = text.substr(0, text.find_first_of("\"'"));
  if (const std::size_t last = path.rfind(kFolder); last != std::string_view::npos)
    text.remove_prefix(last + kFolder.size());
  return text.substr(0, text.find_first_of(kNameEnds, 1));
}

/// Whether a line starts a package's own entry, rather than naming it as a dependency.
bool StartsEntry(std::string_view line) {
  return line.ends_with('{') || line.ends_with(':') || line.ends_with("{}") ||
         line.starts_with("name =") || line.starts_with("\"name\":") || Contains(line, "\": [\"") ||
         Contains(line, "==") || line.starts_with("\"node_modules/");
}

bool MentionsVersion(std::string_view line, std::string_view version) {
  return std::ranges::count(Words(line, "\"'@:=^~;,()[]{}\\ \t\r"), version) > 0;
}

/// How surely `lines`, from the first on, are the entry of that version.
int Score(TextLines lines, std::string_view version) {
  const bool starts_entry = StartsEntry(lines.front());
  bool has_version = MentionsVersion(lines.front(), version);
  for (const std::string_view line : lines.subspan(1)) {
    if (!starts_entry || has_version) break;
    if (!line.starts_with("version") && !line.starts_with("\"version\"")) continue;
    has_version = MentionsVersion(line, version);
    break;
  }
  return 1 + (starts_entry ? 1 : 0) + (has_version ? 2 : 0);
}

std::vector<std::string_view> NamesIn(std::string_view line) {
  if (line.starts_with('#')) return {};
  std::vector<std::string_view> names;
  for (const std::string_view piece : Words(line, "\"'")) names.push_back(LeadingName(piece));
  return names;
}

Subject KeyOf(Ecosystem ecosystem, std::string_view name) {
  return {ecosystem, ecosystem.NormalizeName(name)};
}

/// Keeps the best line that it has seen for each wanted subject.
class LineSearch {
 public:
  void Want(const Subject& subject) {
    wanted_[KeyOf(subject.ecosystem, subject.name)].try_emplace(subject.version);
  }

  void Read(const NamingFile& file) {
    std::vector<std::string_view> lines = Split(WithoutBom(file.text), "\n");
    for (std::string_view& line : lines) line = Trim(line);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      // In a file that is all one line, reading it again for each name would take very long.
      constexpr std::size_t kMostScoredBytes = 1024;
      const std::vector<std::string_view> names = NamesIn(lines[i]);
      lines[i] = lines[i].substr(0, kMostScoredBytes);
      const TextLines near =
          TextLines(lines).subspan(i, std::min(kLinesToVersion, lines.size() - i));
      for (const std::string_view name : names) Consider(file, name, near, i + 1);
    }
  }

  std::optional<NamingLine> Find(const Subject& subject) const {
    const Best& best = wanted_.at(KeyOf(subject.ecosystem, subject.name)).at(subject.version);
    if (best.file == nullptr) return std::nullopt;
    return NamingLine{best.file->path, best.line};
  }

 private:
  struct Best {
    int score = 0;
    const NamingFile* file = nullptr;
    std::size_t line = 0;
  };

  void Consider(const NamingFile& file, std::string_view name, TextLines near, std::size_t line) {
    for (const Ecosystem ecosystem : AllEcosystems()) {
      if (file.ecosystem.value_or(ecosystem) != ecosystem) continue;
      const auto versions = wanted_.find(KeyOf(ecosystem, name));
      if (versions == wanted_.end()) continue;
      for (auto& [version, best] : versions->second) {
        if (const int score = Score(near, version); score > best.score) best = {score, &file, line};
      }
    }
  }

  std::map<Subject, std::map<std::string, Best>> wanted_;
};

/// The direct dependency through which a row is reached; itself if there is none.
Subject TopOf(const Subject& subject, const ReportRow& row) {
  if (row.via.empty()) return subject;
  return {subject.ecosystem, std::string(LeadingName(row.via.front()))};
}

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
      "The message says what was found and what to do next. tidegate's docs/reference/rules.md "
      "describes the rule '{}'.",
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

std::map<Subject, NamingLine> FindNamingLines(const Report& report,
                                              const std::vector<NamingFile>& files) {
  const Report flagged = report.OnlyFindings();
  if (flagged.rows().empty()) return {};
  LineSearch search;
  for (const auto& [subject, row] : flagged.rows()) {
    search.Want(subject);
    search.Want(TopOf(subject, row));
  }
  for (const NamingFile& file : files) search.Read(file);

  std::map<Subject, NamingLine> places;
  for (const auto& [subject, row] : flagged.rows()) {
    std::optional<NamingLine> place = search.Find(subject);
    if (!place) place = search.Find(TopOf(subject, row));
    if (!place && !files.empty()) {
      const auto first =
          std::ranges::find(files, std::optional(subject.ecosystem), &NamingFile::ecosystem);
      place = {first == files.end() ? files.front().path : first->path};
    }
    if (place) places.emplace(subject, *std::move(place));
  }
  return places;
}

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
