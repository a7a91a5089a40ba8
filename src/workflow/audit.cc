#include "workflow/audit.h"

#include "core/debian/traits.h"
#include "workflow/record.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"
#include "workflow/withdrawals.h"

namespace tidegate {
namespace {

/// The releases that an image's build took from a registry, and that may be asked about here.
std::set<Release> ReleasesToAskAbout(Context& context, const ImageRecord& record) {
  std::set<Release> releases;
  const Result<JsonDocument> evidence = JsonDocument::Parse(record.evidence);
  if (!evidence) return releases;
  // Another home's image may hold private names, which this home's registry must not be sent.
  const bool is_pulled = !PulledFrom(record).empty();
  for (const JsonView json : (*evidence)["facts"].Items()) {
    const Result<Candidate> candidate = CandidateFromJson(json);
    if (!candidate || candidate->release.package.ecosystem() == debian::kEcosystem) continue;
    if (!is_pulled || HasCachedListing(context, candidate->release.package))
      releases.insert(candidate->release);
  }
  return releases;
}

std::set<Release> WithdrawnAmong(Context& context, const std::vector<ImageRecord>& records,
                                 Report& report) {
  if (context.http.offline()) {
    report.Note("Offline, so no registry was asked whether it has removed a release.");
    return {};
  }
  std::set<Release> releases;
  for (const ImageRecord& record : records) releases.merge(ReleasesToAskAbout(context, record));
  return FindWithdrawn(context, releases, report);
}

}  // namespace

Result<Audit> AuditImages(Context& context, AskRegistries asks) {
  Audit audit;
  std::vector<ImageRecord> records = TRY(context.store.images().List());
  const std::set<Release> withdrawn = asks == AskRegistries::kYes
                                          ? WithdrawnAmong(context, records, audit.overall)
                                          : std::set<Release>();
  for (ImageRecord& record : records) {
    ++audit.images_checked;
    Report report;
    if (const Result<Image> image = LoadImage(context.store, record.digest)) {
      JudgeImage(context, record, *image, report);
    } else {
      report.Fail(image.error());
    }
    if (Blocks(report.verdict())) audit.refused.insert(record.digest);
    for (const Release& release : withdrawn) {
      if (!report.rows().contains(release)) continue;
      report.Add(release, {context.gate.Raise(
                              release, "", Rule::kNotFound,
                              "the approved registry no longer has it, as happens to malware",
                              "find out why it was removed, and build the image without it")});
    }
    if (report.error()) audit.overall.Fail(*report.error());
    if (report.verdict() == Verdict::kAllow) continue;
    AuditedImage& audited =
        audit.images.emplace_back(AuditedImage{std::move(record), report.OnlyFindings()});
    for (const auto& [subject, row] : audited.report.rows())
      audit.overall.Add(subject, row.findings);
  }
  RecordVerdict(context, {.command = "audit"}, audit.overall);
  return audit;
}

}  // namespace tidegate
