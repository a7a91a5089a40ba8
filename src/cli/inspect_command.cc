#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/ecosystem_help.h"
#include "cli/output.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/candidate.h"
#include "gate/report_json.h"
#include "pipeline/record.h"
#include "workflow/inspect/inspection.h"

namespace tidegate::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t kMostLinesOfAKind = 40;

std::string RepositoryOf(const Inspection& inspection) {
  const bool is_declared = inspection.archive && !inspection.archive->repository.empty();
  return WithoutSecrets(is_declared ? inspection.archive->repository
                                    : inspection.candidate->registry->publication->repository);
}

std::vector<std::string> EarlierVersions(const Publication& publication) {
  std::vector<std::string> versions;
  versions.reserve(publication.earlier.size());
  for (const EarlierRelease& each : publication.earlier) versions.push_back(each.version);
  return versions;
}

Json ArchiveJson(const ArchiveFacts& facts) {
  Json executables = Json::Array();
  for (const auto& [path, kind, size_bytes] : facts.executables) {
    executables.Push(Json::Object({{"path", path}, {"kind", kind}, {"size_bytes", size_bytes}}));
  }
  return Json::Object({{"description", facts.description},
                       {"declared_people", facts.declared_people},
                       {"scripts", ToJson(facts.scripts)},
                       {"executables", executables},
                       {"commands", facts.commands}});
}

Json ReleaseJson(const Inspection& inspection) {
  const Candidate& candidate = *inspection.candidate;
  const RegistryFacts& facts = *candidate.registry;
  const Publication& publication = *facts.publication;
  return Json::Object(
      {{"ecosystem", NameOf(candidate.release.package.ecosystem())},
       {"name", candidate.release.package.name()},
       {"version", candidate.release.version},
       {"integrity", candidate.integrity},
       {"published", facts.date_is_first_seen ? Json() : FormatTimestamp(facts.published)},
       {"publisher", NullIfEmpty(publication.publisher)},
       {"trusted_publishing", publication.is_trusted_publishing},
       {"maintainers", NullIfEmpty(publication.maintainers)},
       {"signature", NameOf(publication.signature)},
       {"provenance", publication.has_provenance},
       {"repository", NullIfEmpty(RepositoryOf(inspection))},
       {"commit", NullIfEmpty(publication.commit)},
       {"compared_with", EarlierVersions(publication)},
       {"archive", inspection.archive ? ArchiveJson(*inspection.archive) : Json()}});
}

std::string_view StateOf(const FileDifference& file) {
  return file.is_only_in_archive ? "archive-only" : "differs";
}

Json SourceJson(const Inspection::Source& source) {
  Json files = Json::Array();
  for (const FileDifference& file : source.comparison.differences) {
    files.Push(Json::Object({{"path", file.path},
                             {"state", StateOf(file)},
                             {"install_time", file.is_install_time},
                             {"executable", file.is_executable}}));
  }
  return Json::Object({{"host", source.repository.host},
                       {"repository", source.repository.path},
                       {"folder", source.repository.folder},
                       {"ref", source.ref},
                       {"matching_files", source.comparison.matching_files},
                       {"files", files}});
}

/// One line for each value, with the label on the first.
void AddLines(const std::string& label, std::vector<std::string> values, std::string_view if_none,
              Rows& rows) {
  std::erase(values, "");
  if (values.empty()) values.emplace_back(if_none);
  if (values.size() > kMostLinesOfAKind + 1) {
    values[kMostLinesOfAKind] = fmt::format("and {} more", values.size() - kMostLinesOfAKind);
    values.resize(kMostLinesOfAKind + 1);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    rows.push_back({i == 0 ? "  " + label : "", std::move(values[i])});
  }
}

void AddPublicationLines(const Inspection& inspection, Rows& rows) {
  const RegistryFacts& facts = *inspection.candidate->registry;
  const Publication& publication = *facts.publication;
  const std::string_view how = publication.is_trusted_publishing ? " (trusted publishing)" : "";
  const std::string& trouble = publication.signature_trouble;
  AddLines("published", {facts.date_is_first_seen ? "" : FormatTimestamp(facts.published)},
           "unknown", rows);
  AddLines("publisher", {publication.publisher + std::string(how)}, "unknown", rows);
  AddLines("maintainers", {Join(publication.maintainers, ", ")}, "unknown", rows);
  AddLines(
      "signature",
      {fmt::format("{}{}{}", NameOf(publication.signature), trouble.empty() ? "" : ": ", trouble)},
      "", rows);
  AddLines("provenance", {publication.has_provenance ? "listed, not verified" : ""}, "none listed",
           rows);
  AddLines("repository", {RepositoryOf(inspection)}, "unknown", rows);
  AddLines("compared with", {Join(EarlierVersions(publication), ", ")}, "no earlier release", rows);
}

void AddArchiveLines(const ArchiveFacts& facts, Rows& rows) {
  std::vector<std::string> scripts;
  scripts.reserve(facts.scripts.size());
  for (const auto& [event, command] : facts.scripts) {
    scripts.push_back(fmt::format("{}: {}", event, command));
  }
  std::vector<std::string> binaries;
  binaries.reserve(facts.executables.size());
  for (const auto& [path, kind, size_bytes] : facts.executables) {
    binaries.push_back(fmt::format("{} ({}, {})", path, kind, HumanSize(size_bytes)));
  }
  AddLines("says it is", {facts.description}, "(no description)", rows);
  AddLines("says it is by", {Join(facts.declared_people, ", ")}, "(no name)", rows);
  AddLines("scripts", std::move(scripts), "none", rows);
  AddLines("binaries", std::move(binaries), "none", rows);
  AddLines("commands", {Join(facts.commands, ", ")}, "none", rows);
}

std::string SourceText(const Inspection::Source& source) {
  const std::vector<FileDifference>& files = source.comparison.differences;
  Rows rows;
  for (const FileDifference& file : files) {
    if (rows.size() >= kMostLinesOfAKind && !file.is_install_time) break;
    const char* otherwise = file.is_executable ? "native code" : "";
    rows.push_back({fmt::format("  {}", StateOf(file)),
                    file.is_install_time ? "install time" : otherwise, file.path});
  }
  const std::string heading = fmt::format(
      "Against {}/{} at {}: {} the same, {} not", source.repository.host, source.repository.path,
      source.ref, Count(source.comparison.matching_files, "file"), files.size());
  std::string text = "\n" + Printable(heading) + "\n" + Table(rows);
  if (rows.size() < files.size()) {
    text += fmt::format("  and {} more; --json lists them all\n", files.size() - rows.size());
  }
  return text;
}

/// The report, with "release", "source" and "code" added. What is unknown is null.
Json InspectionJson(const Inspection& inspection) {
  Json json = ToJson(inspection.report);
  json.Add("release", inspection.candidate ? ReleaseJson(inspection) : Json());
  json.Add("source", inspection.source ? SourceJson(*inspection.source) : Json());
  json.Add("code", inspection.code ? ToJson(*inspection.code) : Json());
  return json;
}

/// For an inspection that found its release.
std::string InspectionText(const Inspection& inspection, bool all_code) {
  Rows rows;
  AddPublicationLines(inspection, rows);
  if (inspection.archive) AddArchiveLines(*inspection.archive, rows);
  return fmt::format("{}\n{}{}{}\n{}{}",
                     Printable(Subject(inspection.candidate->release).ToString()), Table(rows),
                     inspection.source ? SourceText(*inspection.source) : "",
                     inspection.code ? TextOf(*inspection.code, all_code) : "",
                     inspection.report.error() ? "" : DescribeAllowed(inspection.report),
                     Describe(inspection.report));
}

Result<int> RunInspect(Invocation& invocation, const InspectRequest& request, bool all_code) {
  const Inspection inspection = InspectRelease(*TRY(invocation.OpenContext()), request);
  if (invocation.options().json) {
    return invocation.Conclude(inspection.report, InspectionJson(inspection));
  }
  if (!inspection.candidate) return invocation.Conclude(inspection.report);
  TRY(PrintToStdout(InspectionText(inspection, all_code)));
  return ExitStatusOf(inspection.report);
}

}  // namespace

void AddInspectCommand(CommandSpec root) {
  const auto request = std::make_shared<InspectRequest>();
  const auto all_code = std::make_shared<bool>();
  root.Subcommand("inspect",
                  "Show one release's verdict, people, scripts, binaries and changed code")
      .Argument("SPEC", request->spec, kExactSpecHelp)
      .Flag("--source", request->compares_source, "Compare its archive with its repository")
      .Flag("--code", *all_code, "Show all that changed since the release before")
      .Does([=](Invocation& invocation) { return RunInspect(invocation, *request, *all_code); });
}

}  // namespace tidegate::cli
