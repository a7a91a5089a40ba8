#include "workflow/inspect/inspection.h"

#include "core/digest.h"
#include "core/text.h"
#include "gate/publication.h"
#include "workflow/inspect/opening.h"
#include "workflow/package_spec.h"
#include "workflow/record.h"

namespace tidegate {
namespace {

void RaiseArchiveOnly(const Gate& gate, const Candidate& candidate,
                      const Inspection::Source& source, Report& report) {
  std::vector<std::string> lines;
  for (const FileDifference& each : source.comparison.differences) {
    if (!each.is_install_time) continue;
    lines.push_back(fmt::format("'{:.200}' {}", each.path,
                                each.is_only_in_archive ? "is only in the archive" : "differs"));
  }
  if (lines.empty()) return;
  const std::string more = lines.size() > 1 ? fmt::format(", and {} more", lines.size() - 1) : "";
  report.Add(
      candidate.release,
      {gate.Raise(candidate.release, candidate.integrity, Rule::kArchiveOnly,
                  fmt::format("what runs at install time is not what its repository holds at "
                              "{}: {}{}",
                              source.ref, lines.front(), more),
                  "read those files, and find out what generated them",
                  Digest::Of(Join(lines, "\n")).Hex())});
}

Result<Inspection::Source> CompareWithSource(Context& context, const Candidate& candidate,
                                             const OpenedArchive& archive, Spool& spool) {
  const Publication& publication = *candidate.registry->publication;
  // The archive's word comes first, since its hash covers that.
  const std::string& address =
      archive.survey.repository.empty() ? publication.repository : archive.survey.repository;
  if (address.empty()) {
    return Error(Code::kUnavailable, "it names no repository")
        .Hint("ask its publisher to name one in the package's metadata");
  }
  Repository repository = TRY(Repository::Parse(address));
  if (!archive.survey.repository_folder.empty())
    repository.folder = archive.survey.repository_folder;
  std::vector<std::string> refs = UsualTagsOf(candidate.release, !repository.folder.empty());
  if (!publication.commit.empty()) refs.insert(refs.begin(), publication.commit);

  Checkout checkout = TRY(FetchCheckout(context, repository, refs, spool));
  Comparison comparison = TRY(Compare(archive, checkout.files, repository.folder));
  return Inspection::Source{std::move(repository), std::move(checkout.ref), std::move(comparison)};
}

Status FillInspection(Context& context, const InspectRequest& request, Inspection& inspection) {
  Report& report = inspection.report;
  const std::optional<PackageSpec> spec =
      TRY(PackageSpec::Parse(request.spec, context.gate, report));
  if (!spec) return Ok{};
  Spool spool(context.store.staging());
  const OpenedRelease opened = OpenRelease(context, *spec, spool, report);
  inspection.candidate = opened.candidate;
  if (!opened.archive) return Ok{};
  inspection.survey = opened.archive->survey;
  if (!request.compares_source) return Ok{};

  inspection.source = TRY(CompareWithSource(context, *opened.candidate, *opened.archive, spool)
                              .While("comparing it with its source"));
  RaiseArchiveOnly(context.gate, *opened.candidate, *inspection.source, report);
  return Ok{};
}

}  // namespace

Inspection InspectRelease(Context& context, const InspectRequest& request) {
  Inspection inspection;
  if (const Status filled = FillInspection(context, request, inspection); !filled) {
    inspection.report.Fail(filled.error());
  }
  RecordVerdict(context, {.command = "inspect"}, inspection.report);
  return inspection;
}

}  // namespace tidegate
