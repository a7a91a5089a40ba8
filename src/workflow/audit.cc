#include "workflow/audit.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/parallel_fetch.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "ecosystems/plugin.h"
#include "pipeline/record.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

bool WasListedWithin(Context& context, const PackageId& package, std::int64_t max_age_seconds) {
  const Result<Url> registry = context.RegistryUrlOf(package);
  return registry && CachedDocument(context.http, context.listings(), {*registry},
                                    package.ecosystem(), package.name())
                         .Load(max_age_seconds)
                         .has_value();
}

/// The releases that an image's build took from a registry, and that may be asked about here.
std::set<Release> ReleasesToAskAbout(Context& context, const ImageRecord& record) {
  std::set<Release> releases;
  const Result<JsonDocument> evidence = JsonDocument::Parse(record.evidence);
  if (!evidence) return releases;
  // Another home's image may hold private names, which this home's registry must not be sent.
  const bool is_pulled = !PulledFrom(record).empty();
  for (const JsonView json : (*evidence)["facts"].Items()) {
    const Result<Candidate> candidate = CandidateFromJson(json);
    if (!candidate || candidate->source ||
        PluginFor(candidate->release.package.ecosystem()) == nullptr)
      continue;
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

bool HasCachedListing(Context& context, const PackageId& package) {
  return WasListedWithin(context, package, kAnyAge);
}

std::set<Release> FindWithdrawn(Context& context, const std::set<Release>& releases,
                                Report& report) {
  if (context.http.offline()) return {};
  std::map<PackageId, std::vector<std::string>> versions;
  std::map<PackageId, ClearedName> names;
  for (const Release& release : releases) {
    const Judged<ClearedName> name = context.admission.Clear(release, true);
    if (!name) continue;
    names.emplace(release.package, *name);
    versions[release.package].push_back(release.version);
  }
  const std::vector<std::pair<PackageId, std::vector<std::string>>> asked(versions.begin(),
                                                                          versions.end());
  // Past this the registry is down, and each further request would only wait for its retries.
  constexpr std::size_t kMostFailures = 8;
  std::mutex mutex;
  std::vector<Error> failures;
  std::set<Release> withdrawn;
  StepCounter counter(context.progress, "Asking for removed releases", asked.size());
  ParallelFetch(asked.size(), kFetchThreads, [&](std::size_t i) {
    const auto& [package, wanted] = asked[i];
    counter.Tick();
    if (const std::scoped_lock lock(mutex); failures.size() >= kMostFailures) return;
    Result<std::vector<std::string>> missing =
        PluginFor(package.ecosystem())->MissingVersions(context, names.at(package), wanted);
    if (missing.FailedWith(Code::kNotFound)) missing = wanted;
    const std::scoped_lock lock(mutex);
    if (!missing) return failures.push_back(missing.error());
    versions.erase(package);
    for (const std::string& version : *missing) withdrawn.insert({package, version});
  });
  if (failures.empty()) return withdrawn;
  const std::string problem =
      fmt::format("could not ask whether the registry still has {}: {}",
                  Count(versions.size(), "package"), failures.front().message());
  const std::int64_t max_age_seconds = context.policy.metadata_max_age_hours * kSecondsPerHour;
  if (std::ranges::all_of(versions, [&](const auto& unanswered) {
        return WasListedWithin(context, unanswered.first, max_age_seconds);
      })) {
    report.Note("Warning: " + problem);
  } else {
    report.Fail(
        Error(Code::kUnavailable, "{}", problem)
            .Hint("try again once it answers; on a machine with no network, add --offline"));
  }
  return withdrawn;
}

Result<Audit> AuditImages(Context& context, AuditDepth depth) {
  Audit audit;
  std::vector<ImageRecord> records = TRY(context.store.images().List());
  const std::set<Release> withdrawn = depth == AuditDepth::kThorough
                                          ? WithdrawnAmong(context, records, audit.overall)
                                          : std::set<Release>();
  std::set<Digest> sound;
  for (ImageRecord& record : records) {
    ++audit.images_checked;
    Report report;
    if (depth == AuditDepth::kThorough) {
      CheckImage(context, record, sound, report);
    } else if (const Result<Image> image = LoadImage(context.store, record.digest)) {
      JudgeImage(context, record, *image, report);
    } else {
      report.Fail(image.error());
    }
    if (Blocks(report.verdict())) audit.refused.insert(record.digest);
    for (const Release& release : withdrawn) {
      if (!report.rows().contains(release)) continue;
      report.Add(release, {context.admission.Raise(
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
