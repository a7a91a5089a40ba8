#include "ecosystems/debian/vet.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "runtime/debian/choice.h"

namespace tidegate::debian {
namespace {

Result<Choice> ChooseToday(Context& context, const Selection& selection) {
  Catalog catalog = TRY(Catalog::Open(context));
  return ChooseNewest(catalog, selection, Catalog::Age::kRecent);
}

/// The apt of another release may well have it, so a reviewer decides.
Finding UnknownElsewhere(const Admission& admission, const MissingPackage& missing) {
  const Finding absent = missing.Describe(admission);
  Finding finding =
      admission.Raise(missing.spec.package, "", Rule::kUnfamiliar,
                      absent.message + ", and the index of this machine's own release is not read",
                      absent.next_step);
  finding.suggestion = absent.suggestion;
  return finding;
}

Result<ArchiveFacts> FactsOf(const DebArchive& archive) {
  ControlFiles control = TRY(archive.ReadControl());
  const Stanza stanza(control["control"]);
  ArchiveFacts facts{.description = Shortened(Cut(stanza["Description"], "\n").first)};
  AddPerson(stanza["Maintainer"], facts);
  for (const char* event : {"preinst", "postinst"}) {
    std::vector<std::string_view> lines;
    for (const std::string_view line : NonEmptyLines(control[event])) {
      if (!Trim(line).starts_with('#')) lines.push_back(Trim(line));
    }
    if (!lines.empty()) facts.scripts.push_back({event, Shortened(Join(lines, "; "))});
  }
  ExecutableFinder executables;
  for (const TarEntry& entry : archive.entries()) {
    if (entry.kind == TarEntry::Kind::kFile && entry.file_kind != FileKind::kCompressed)
      TRY(executables.Add(entry.path, entry.file_kind, entry.content));
    if (IsAmong(ParentOf(entry.path), "usr/bin usr/sbin usr/games"))
      facts.commands.emplace_back(BaseName(entry.path));
  }
  facts.executables = std::move(executables).Finish();
  return facts;
}

}  // namespace

Status VetPackages(ProjectWork& work, const std::vector<Spec>& specs,
                   const PackageManager& installer) {
  const Admission& admission = work.context.admission;
  const bool is_other_release =
      !installer.runtime_version.empty() && installer.runtime_version != CodenameOf(Suite::kMain);
  std::vector<Spec> extras;
  for (Spec spec : specs) {
    const Judged<ClearedName> name = admission.ClearListed(spec.ToRelease());
    if (!name) work.report.Add(spec.ToRelease(), name.findings);
    if (is_other_release) spec.version.clear();
    if (name) extras.push_back(std::move(spec));
  }
  if (extras.empty()) return Ok{};

  Selection selection = SelectionWith(std::move(extras));
  if (!installer.IsTidegate())
    selection.recommends = installer.ignores_recommends ? Recommends::kNone : Recommends::kAll;
  const Choice choice = TRY(ChooseToday(work.context, selection));
  for (const MissingPackage& missing : choice.missing) {
    work.report.Add(
        missing.spec.ToRelease(),
        {is_other_release ? UnknownElsewhere(admission, missing) : missing.Describe(admission)});
    std::erase(selection.extras, missing.spec);
  }
  const SourcePackages sources(choice.records);
  const auto paths = PathsFromExtras(choice.records, selection);
  for (const PackageRecord& record : choice.records) {
    if (!paths.contains(record.name())) continue;
    const Release& release = record.release;
    work.report.Add(release, admission.AdmitSystem(release, sources.Of(release)).findings).via =
        paths.at(record.name());
  }
  return Ok{};
}

Result<std::optional<InspectedArchive>> InspectPackage(Context& context, const Spec& spec,
                                                       Spool& spool,
                                                       std::optional<Candidate>& chosen,
                                                       Report& report) {
  const Choice choice = TRY(ChooseToday(context, SelectionWith({spec})));
  if (!choice.missing.empty()) {
    report.Add(spec.ToRelease(), {choice.missing.front().Describe(context.admission)});
    return std::nullopt;
  }
  const PackageRecord& record =
      *PackageIndex(choice.records).Meeting({{.name = spec.package.name()}});
  // The index gives no date or publisher, and its signature has been checked.
  const auto publication =
      std::make_shared<Publication>(Publication{.signature = Publication::Signature::kValid});
  chosen = {.release = record.release,
            .integrity = Integrity(record.sha256).ToString(),
            .registry = RegistryFacts{.date_is_first_seen = true, .publication = publication}};
  const Judged<AdmittedRelease> admitted = context.admission.AdmitSystem(
      record.release, SourcePackages(choice.records).Of(record.release));
  report.Add(record.release, admitted.findings);
  if (!admitted) return std::nullopt;
  const DebArchive archive = TRY(FetchPackage(context, *admitted, record, spool));
  return InspectedArchive{.release = *admitted, .facts = {.holds = TRY(FactsOf(archive))}};
}

}  // namespace tidegate::debian
