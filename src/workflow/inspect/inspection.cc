#include "workflow/inspect/inspection.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/digest.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/plugin.h"
#include "gate/candidate.h"
#include "pipeline/record.h"
#include "workflow/inspect/code_changes.h"
#include "workflow/inspect/install_time.h"

namespace tidegate {
namespace {

Result<Hash> Sha256OfContent(const Content& content) {
  Hasher hasher;
  TRY(content.CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish();
}

Result<bool> HaveSameContent(const Content& a, const Content& b) {
  if (std::max(a.size(), b.size()) > limits::kManifestBytes) {
    if (a.size() != b.size()) return false;
    const Hash first = TRY(Sha256OfContent(a));
    return first == TRY(Sha256OfContent(b));
  }
  const std::string ours = TRY(a.ReadAll());
  const std::string theirs = TRY(b.ReadAll());
  const bool is_text = ours.find('\0') == std::string::npos;
  return ours == theirs ||
         (is_text && ReplaceAll(ours, "\r\n", "\n") == ReplaceAll(theirs, "\r\n", "\n"));
}

/// Where in the repository a file of the archive may have come from.
std::vector<std::string> OriginsOf(const InspectedArchive& archive, const FileDifference& file,
                                   const std::string& folder) {
  const std::string& path = file.path;
  std::vector<std::string> origins = {JoinPath(folder, path)};
  for (const std::string& other :
       archive.other_origins ? archive.other_origins(path) : std::vector<std::string>())
    origins.push_back(JoinPath(folder, other));
  if (!file.is_install_time && (path.starts_with("LICEN") || path.starts_with("README")))
    origins.push_back(path);
  return origins;
}

/// Nothing if one of its origins has the same content.
Result<std::optional<FileDifference>> CompareFile(const InspectedArchive& archive,
                                                  const FileContents& repository,
                                                  const std::string& folder, FileDifference file) {
  const bool is_manifest = file.path == archive.manifest;
  if (is_manifest) file.is_install_time = true;
  for (const std::string& origin : OriginsOf(archive, file, folder)) {
    const auto theirs = repository.find(origin);
    if (theirs == repository.end()) continue;
    if (TRY(HaveSameContent(archive.files.at(file.path), theirs->second))) return std::nullopt;
    file.is_only_in_archive = false;
    if (is_manifest) file.is_install_time = TRY(archive.manifest_adds(theirs->second));
  }
  return file;
}

/// `folder` is the package's place in the repository. Line endings do not count, nor does the
/// metadata that build tools write.
Result<Comparison> Compare(const InspectedArchive& archive, const FileContents& repository,
                           const std::string& folder) {
  const std::set<std::string> install_time =
      TRY(FindInstallTimeFiles(archive.files, archive.facts.holds));
  std::set<std::string_view> executables;
  for (const ArchiveFacts::Executable& each : archive.facts.holds.executables)
    executables.insert(each.path);

  Comparison comparison;
  for (const auto& [path, content] : archive.files) {
    if (archive.is_generated && archive.is_generated(path) && !install_time.contains(path) &&
        !executables.contains(path))
      continue;
    const FileDifference file{path, true, install_time.contains(path), executables.contains(path)};
    if (auto difference = TRY(CompareFile(archive, repository, folder, file))) {
      comparison.differences.push_back(*std::move(difference));
    } else {
      ++comparison.matching_files;
    }
  }
  std::ranges::stable_sort(comparison.differences, {}, [](const FileDifference& each) {
    return std::pair(!each.is_install_time, !each.is_executable);
  });
  return comparison;
}

ContentFacts FactsOf(const InspectedArchive& archive, const Inspection::Source& source) {
  ContentFacts facts{.archive = archive.facts.archive, .how = "compare", .source_ref = source.ref};
  for (const FileDifference& each : source.comparison.differences) {
    if (!each.is_install_time) continue;
    facts.source_differences.push_back(fmt::format(
        "'{:.200}' {}", each.path, each.is_only_in_archive ? "is only in the archive" : "differs"));
  }
  return facts;
}

Result<Inspection::Source> CompareWithSource(Context& context, const Candidate& candidate,
                                             const InspectedArchive& archive, Spool& spool) {
  const Publication& publication = *candidate.registry->publication;
  // The archive's word comes first, since its hash covers that.
  const std::string& address = archive.facts.holds.repository.empty()
                                   ? publication.repository
                                   : archive.facts.holds.repository;
  if (address.empty()) {
    return Error(Code::kUnavailable, "it names no repository")
        .Hint("ask its publisher to name one in the package's metadata");
  }
  Repository repository = TRY(Repository::Parse(address));
  if (!archive.facts.holds.repository_folder.empty())
    repository.folder = archive.facts.holds.repository_folder;
  std::vector<std::string> refs = UsualTagsOf(candidate.release, !repository.folder.empty());
  if (!publication.commit.empty()) refs.insert(refs.begin(), publication.commit);

  Checkout checkout = TRY(FetchCheckout(context, repository, refs, spool));
  Comparison comparison = TRY(Compare(archive, checkout.files, repository.folder));
  return Inspection::Source{std::move(repository), std::move(checkout.ref), std::move(comparison)};
}

Status FillInspection(Context& context, const InspectRequest& request, Inspection& inspection) {
  Report& report = inspection.report;
  const Admission& admission = context.admission;
  const auto specs = TRY(SplitSpecs({request.spec}));
  const Plugin& plugin = *PluginFor(specs.begin()->first);
  const std::string& spec = specs.begin()->second.front();
  const std::optional<Release> asked = plugin.ReadSpec(admission, spec, report);
  if (!asked) return Ok{};
  const Judged<ClearedName> name = admission.Clear(*asked);
  if (!name) {
    report.Add(*asked, name.findings);
    return Ok{};
  }

  Spool spool(context.store.staging());
  const auto opened = plugin.Inspect(context, *name, spec, spool, inspection.candidate, report);
  if (!opened && inspection.candidate)
    report.Add(inspection.candidate->release, {admission.Explain(opened.error())});
  if (!opened && !inspection.candidate)
    ReportFailure(admission, *asked, opened.error(), name.findings, report);
  if (!opened || !*opened) return Ok{};
  const InspectedArchive& archive = **opened;
  inspection.archive = archive.facts.holds;
  inspection.code = TRY(ChangeSinceEarlier(context, archive));

  Status compared = Ok{};
  if (request.compares_source) {
    // Before the rest, which would otherwise repeat what an earlier comparison found.
    if (Result<Inspection::Source> source =
            CompareWithSource(context, archive.release.candidate(), archive, spool)
                .While("comparing it with its source")) {
      inspection.source = *std::move(source);
      admission.Learn(archive.release, FactsOf(archive, *inspection.source));
    } else {
      compared = source.error();
    }
  }
  report.Add(archive.release.release(), admission.Learn(archive.release, archive.facts));
  return compared;
}

}  // namespace

Inspection InspectRelease(Context& home, const InspectRequest& request) {
  Context context = home.Within({.opens_archives = true});
  Inspection inspection;
  if (const Status filled = FillInspection(context, request, inspection); !filled) {
    inspection.report.Fail(filled.error());
  }
  RecordVerdict(context, {.command = "inspect"}, inspection.report);
  return inspection;
}

}  // namespace tidegate
