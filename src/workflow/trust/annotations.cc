#include "workflow/trust/annotations.h"

#include <algorithm>
#include <set>

#include "gate/approvals.h"
#include "gate/publication.h"
#include "gate/report_json.h"
#include "trustgraph/draft.h"

namespace tidegate::trust {
namespace {

StatedFinding ReadStatedFinding(JsonView json) {
  return {.rule = json["rule"].Text(),
          .verdict = SettableVerdictNamed(json["verdict"].Text()).value_or(Verdict::kError),
          .message = json["message"].Text(),
          .detail = json["advisory"].Text(),
          .json = Json(json)};
}

/// A mirror that makes up its records from package.json serves the declared names as maintainers.
bool OnlyRepeatsArchive(const Publication& publication, const People& declared) {
  return publication.publisher.empty() &&
         std::ranges::all_of(publication.maintainers, [&](const std::string& name) {
           return std::ranges::count(declared.maintainers, name) > 0;
         });
}

Package* PackageOfRow(JsonView row, Draft& draft) {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(row["ecosystem"].Text());
  return ecosystem ? draft.Find({*ecosystem, row["name"].Text(), row["version"].Text()}) : nullptr;
}

}  // namespace

void AddScripts(const std::vector<Survey::Script>& listed, Package& package) {
  for (const auto& [event, command] : listed) {
    const Script script{event, command.empty() ? "(the registry does not say what)" : command};
    if (std::ranges::count(package.scripts, script) == 0) package.scripts.push_back(script);
  }
}

void AddSurvey(const Survey& survey, Package& package) {
  package.is_examined = true;
  package.description = survey.description;
  package.license = survey.license;
  AddScripts(survey.scripts, package);
  package.binaries.clear();
  for (const Survey::Executable& each : survey.executables) {
    package.binaries.push_back({each.path, each.kind});
  }
  if (!survey.declared_people.empty()) {
    package.people = {People::Source::kArchive, survey.declared_people};
  }
}

void AddSurveys(const Surveys& surveys, Draft& draft) {
  for (auto& [subject, package] : draft.packages()) {
    const auto found = surveys.find(package.integrity);
    if (found != surveys.end()) AddSurvey(found->second, package);
  }
}

Status AddRememberedSurveys(const Store& store, Draft& draft) {
  std::vector<std::string> integrities;
  for (const auto& [subject, package] : draft.packages()) {
    if (!package.is_runtime && !package.is_examined && !package.integrity.empty())
      integrities.push_back(package.integrity);
  }
  AddSurveys(TRY(FindSurveys(store, integrities)), draft);
  return Ok{};
}

Result<Json> OutlineForEvidence(const Store& store, Draft draft) {
  TRY(AddRememberedSurveys(store, draft));
  return OutlineOf(std::move(draft).Finish({}));
}

void AddRegistryFacts(const Candidate& candidate, Draft& draft) {
  Package* package = draft.Find(candidate.release);
  if (package == nullptr || !candidate.registry) return;
  const RegistryFacts& facts = *candidate.registry;
  // The archive's word comes first, since it is the same behind every mirror.
  if (package->license.empty()) package->license = facts.license;
  if (!facts.date_is_first_seen) package->published = facts.published;
  if (!facts.publication) return;
  const Publication& publication = *facts.publication;
  if (!package->is_examined) AddScripts(publication.scripts, *package);
  People people{People::Source::kRegistry, publication.maintainers,
                publication.is_trusted_publishing ? "" : publication.publisher};
  if (!OnlyRepeatsArchive(publication, package->people) && !people.Names().empty())
    package->people = std::move(people);
}

Status AddJudgement(const Gate& gate, const Report& report, Draft& draft) {
  const JsonDocument json = TRY(JsonDocument::Parse(ToJson(report.OnlyFindings()).Compact()));
  for (const JsonView row : json["packages"].Items()) {
    Package* package = PackageOfRow(row, draft);
    if (package == nullptr) continue;
    for (const JsonView finding : row["findings"].Items())
      package->findings.push_back(ReadStatedFinding(finding));
  }
  for (auto& [subject, package] : draft.packages()) {
    for (const Decision* approval : ApprovalsFor(gate, subject, package.integrity))
      package.approvals.push_back(*approval);
  }
  return Ok{};
}

void AddBuildFindings(JsonView report, Draft& draft) {
  for (const JsonView row : report["packages"].Items()) {
    Package* package = PackageOfRow(row, draft);
    if (package == nullptr) continue;
    std::set<std::pair<std::string, std::string>> today;
    for (const StatedFinding& each : package->findings) today.emplace(each.rule, each.detail);
    for (const JsonView json : row["findings"].Items()) {
      StatedFinding finding = ReadStatedFinding(json);
      if (today.contains({finding.rule, finding.detail})) continue;
      finding.json.Add("at_build", true);
      package->findings.push_back(std::move(finding));
    }
  }
}

}  // namespace tidegate::trust
