#include "workflow/graph.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>

#include "core/debian/traits.h"
#include "core/limits.h"
#include "core/text.h"
#include "gate/candidate.h"
#include "gate/report_json.h"
#include "pipeline/record.h"
#include "resolver/debian/package_index.h"
#include "trustgraph/draft.h"
#include "workflow/managers.h"
#include "workflow/project.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

using trust::Draft;
using trust::Package;
using trust::People;
using trust::StatedFinding;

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

/// Call before AddRegistryFacts().
Status AddStoredFacts(const FactStore& facts, Draft& draft) {
  std::vector<std::string> hashes;
  for (const auto& [subject, package] : draft.packages()) {
    if (!package.is_runtime && !package.is_examined && !package.integrity.empty())
      hashes.push_back(package.integrity);
  }
  const FactsByHash stored = TRY(facts.OfArchives(hashes));
  for (auto& [subject, package] : draft.packages()) {
    const auto found = stored.find(package.integrity);
    if (found != stored.end()) AddArchiveFacts(found->second, package);
  }
  return Ok{};
}

void AddRegistryFacts(const Candidate& candidate, Draft& draft) {
  Package* package = draft.Find(candidate.release);
  if (package != nullptr && candidate.source) package->source = candidate.source;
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

/// Today's findings, and the approvals in force.
Status AddJudgement(const Decisions& decisions, const Report& report, Draft& draft) {
  const JsonDocument json = TRY(JsonDocument::Parse(ToJson(report.OnlyFindings()).Compact()));
  for (const JsonView row : json["packages"].Items()) {
    Package* package = PackageOfRow(row, draft);
    if (package == nullptr) continue;
    for (const JsonView finding : row["findings"].Items())
      package->findings.push_back(ReadStatedFinding(finding));
  }
  for (auto& [subject, package] : draft.packages()) {
    for (const Decision* approval : decisions.ApprovalsFor(subject, package.integrity))
      package.approvals.push_back(*approval);
  }
  return Ok{};
}

/// Adds those findings in the JSON of a build's report that today's do not repeat.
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

void AddRuntime(const PinnedRuntime& runtime, Draft& draft) {
  for (const auto& [release, integrity] : runtime.Packages()) {
    Package& package = draft.Add(release);
    package.is_runtime = true;
    package.integrity = integrity.ToString();
  }
  for (const Release& release : runtime.preinstalled) draft.Add(release).is_runtime = true;
  for (const conda::PinnedInterpreter& each : runtime.interpreters) {
    const Package& main = draft.Add(PinOf(*each.interpreter, each.pins)->release);
    for (const RuntimePin& pin : each.pins) {
      if (const Package& library = draft.Add(pin.release); &library != &main)
        draft.Link(main, library);
    }
  }
  const debian::PackageIndex index(runtime.records);
  for (const debian::PackageRecord& record : runtime.records) {
    const Package& from = draft.Add(record.release);
    for (const debian::Alternatives& alternatives : debian::ParseRelations(record.depends)) {
      for (const debian::Relation& wanted : alternatives) {
        const std::vector<const debian::PackageRecord*> matches = index.Matching(wanted);
        if (matches.empty()) continue;
        draft.Link(from, draft.Add(matches.front()->release));
        break;
      }
    }
  }
}

void AddListedPackages(const ImageContents& contents, trust::Draft& draft) {
  // They are sorted, so a release that is also bundled comes last with its own archive's hash.
  for (const auto& [release, integrity] : contents.packages) {
    trust::Package& package = draft.Add(release);
    package.integrity = integrity;
    package.is_runtime = release.package.ecosystem().traits().is_system;
    package.is_bundled = integrity.empty() && !package.is_runtime;
  }
}

void AddScriptEvidence(JsonView runs, trust::Draft& draft) {
  for (const JsonView run : runs.Items()) {
    const std::string release = run["package"].Text();
    const std::size_t at = release.find('@', 1);
    if (at == std::string::npos) continue;
    // Only the first ecosystem's scripts have a place in a tree, and evidence did not always say
    // more.
    const Ecosystem ecosystem = EcosystemNamed(run["ecosystem"].Text())
                                    .value_or(Plugins().at(run["path"] ? 0 : 1)->ecosystem);
    if (auto* package = draft.Find({ecosystem, release.substr(0, at), release.substr(at + 1)}))
      package->script_evidence = Json(run);
  }
}

std::string NameOfProject(const OpenedProject& project, const PackageSource& source) {
  if (!source.specs.empty()) return Join(source.specs, " ");
  for (const auto& [ecosystem, part] : project.parts) {
    if (!part->name.empty()) return part->name;
  }
  const Path folder = std::filesystem::absolute(project.work->folder / ".").lexically_normal();
  const std::string name = folder.parent_path().filename();
  return name.empty() ? "project" : name;
}

bool WasResolutionRefused(const OpenedProject& project, const Report& report) {
  return std::ranges::any_of(report.rows(), [&](const auto& row) {
    const Subject& subject = row.first;
    if (!Blocks(row.second.verdict()) || subject.ecosystem.traits().is_system) return false;
    const ProjectPart* part = project.PartOf(subject.ecosystem);
    return part == nullptr || part->IsCutShortBy(subject);
  });
}

Result<Draft> DrawProject(const OpenedProject& project, bool always_runtime) {
  ProjectWork& work = *project.work;
  Draft draft;
  Target target = work.runtime.target;
  if (always_runtime || (!work.folder.empty() && Exists(work.folder / "tidegate.lock"))) {
    const Result<PinnedRuntime>& runtime = work.toolchain().Runtime();
    if (!runtime) return runtime.error();
    target = runtime->target;
    AddRuntime(*runtime, draft);
  }
  std::vector<Candidate> candidates;
  for (const auto& [ecosystem, part] : project.parts)
    std::ranges::move(TRY(part->Draw(target, draft)), std::back_inserter(candidates));
  AddToGraph(TRY(PinnedManagers(project, target)), draft);
  AddRefused(work.report, draft);
  TRY(AddStoredFacts(work.context.facts, draft));
  for (const Candidate& candidate : candidates) AddRegistryFacts(candidate, draft);
  return draft;
}

}  // namespace

Result<trust::Graph> GraphOfImage(Context& context, std::string_view reference) {
  const ImageRecord record = TRY(context.store.images().Find(reference));
  const Image image = TRY(LoadImage(context.store, record.digest));
  const JsonDocument evidence = TRY(JsonDocument::Parse(record.evidence).As(Code::kIntegrity));
  Report today;
  JudgeImage(context, record, image, today);
  if (const std::optional<Error>& error = today.error()) return *error;

  trust::Draft draft;
  AddListedPackages(image.contents, draft);
  const bool has_outline = trust::ApplyOutline(evidence["graph"], draft);
  for (const JsonView facts : evidence["facts"].Items())
    AddRegistryFacts(TRY(CandidateFromJson(facts).As(Code::kIntegrity)), draft);
  AddScriptEvidence(evidence["scripts"], draft);
  TRY(AddJudgement(context.decisions(), today, draft));
  AddBuildFindings(evidence["report"], draft);

  const std::string digest = record.digest.ToString();
  const bool is_tag = std::ranges::count(record.tags, reference) > 0;
  trust::Graph graph = std::move(draft).Finish({is_tag ? std::string(reference) : digest, digest});
  graph.knows_edges = has_outline;
  if (!has_outline) {
    graph.notes.emplace_back(
        "Its build kept no graph that this tidegate can read, so what depends on what is unknown.");
  }
  if (const std::size_t skipped = image.contents.skipped_scripts.size()) {
    graph.notes.push_back(
        fmt::format("Its build skipped the install scripts of {}.", Count(skipped, "package")));
  }
  return graph;
}

Result<trust::Graph> GraphOfProject(Context& context, PackageSource source,
                                    const ProjectGraphOptions& options) {
  Report report;
  source.may_be_copy = true;
  source.pins_runtime = options.always_runtime;
  const OpenedProject project = TRY(OpenedProject::Open(context, source, {.opens_archives = true},
                                                        report, [&](ProjectWork& work) {
                                                          work.omit = options.omit;
                                                          work.may_run_code = false;
                                                        }));
  Draft draft = TRY(DrawProject(project, options.always_runtime));
  RecordVerdict(context, {.command = "graph"}, report);
  if (const std::optional<Error>& error = report.error()) return *error;
  TRY(AddJudgement(context.decisions(), report, draft));

  trust::Graph graph = std::move(draft).Finish({NameOfProject(project, source)});
  graph.notes = report.notes();
  graph.is_whole = !WasResolutionRefused(project, report);
  if (!graph.is_whole) {
    graph.notes.emplace_back(
        "The gate stopped versions from being chosen, so packages may be missing.");
  }
  return graph;
}

Result<Json> OutlineOf(const Context& context, const PinnedRuntime& runtime, trust::Draft draft) {
  AddRuntime(runtime, draft);
  TRY(AddStoredFacts(context.facts, draft));
  return trust::OutlineOf(std::move(draft).Finish({}));
}

std::optional<trust::NamingFile> ReadNamingFile(const Path& path,
                                                std::optional<Ecosystem> ecosystem) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  Result<std::string> text = ReadFile(path, limits::kProjectFileBytes);
  if (!text) return std::nullopt;
  const Path absolute = std::filesystem::absolute(path, ignored).lexically_normal();
  const Path relative = absolute.lexically_relative(std::filesystem::current_path(ignored));
  const bool is_below = !relative.empty() && *relative.begin() != "..";
  return trust::NamingFile{is_below ? relative : absolute, *std::move(text), ecosystem};
}

std::vector<trust::NamingFile> NamingFilesOf(const PackageSource& source) {
  std::vector<trust::NamingFile> files;
  const Result<ProjectLocation> location = ProjectLocation::Of(source.project, source.is_confined);
  if (!source.specs.empty() || !location) return files;
  const auto add = [&](const std::string& name, Ecosystem ecosystem) {
    if (auto file = ReadNamingFile(location->files.folder / name, ecosystem))
      files.push_back(*std::move(file));
  };
  for (const auto& plugin : Plugins()) {
    for (const std::string& name : plugin->NamingFiles(*location, source.selection))
      add(name, plugin->ecosystem);
  }
  add("tidegate.lock", debian::kEcosystem);
  add("tidegate.toml", debian::kEcosystem);
  return files;
}

}  // namespace tidegate
