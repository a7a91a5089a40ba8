#include "workflow/mirror/pypi_offer.h"

#include <algorithm>
#include <set>

#include "core/parallel.h"
#include "core/pypi/wheel_tags.h"
#include "gate/startup_code.h"
#include "verifier/pypi/identity.h"
#include "workflow/mirror/pypi_check.h"
#include "workflow/mirror/upstreams.h"
#include "workflow/pypi/index_access.h"
#include "workflow/verification/archive_check.h"

namespace tidegate::mirror {
namespace {

struct JudgedRelease {
  std::vector<pypi::IndexFile> allowed;
  /// Of an allowed file if there is one.
  std::optional<Candidate> candidate;
  std::optional<Finding> objection;
};

JudgedRelease JudgeFiles(Context& context, const PackageId& package, const PythonReleases& listing,
                         const pypi::IndexRelease& release) {
  const std::string fingerprint = release.Fingerprint();
  std::vector<pypi::IndexFile> files = release.files();
  std::ranges::stable_sort(files, std::greater(), &pypi::IndexFile::uploaded);
  JudgedRelease judged;
  // Files of one kind differ to the gate only by date, yank and provenance, so one that passes
  // speaks for older ones that are like it.
  std::set<std::pair<bool, bool>> passed;
  for (pypi::IndexFile& file : files) {
    const std::pair kind(file.filename.ends_with(".whl"), file.has_provenance);
    if (!passed.contains(kind) || !file.uploaded || file.yanked || !file.sha256) {
      const Result<Candidate> candidate =
          file.sha256 ? pypi::DescribeFile(context, package, listing, release, fingerprint, file)
                      : Unverifiable();
      const std::vector<Finding> findings =
          candidate ? context.gate.JudgeVersion(*candidate)
                    : std::vector{context.gate.Explain(candidate.error())};
      if (candidate && judged.allowed.empty()) judged.candidate = *candidate;
      if (Blocks(WorstOf(findings))) {
        judged.objection = GravestOf(findings);
        continue;
      }
      passed.insert(kind);
    }
    judged.allowed.push_back(std::move(file));
  }
  return judged;
}

struct AdmittedFile {
  Candidate candidate;
  pypi::IndexFile file;
};

Result<AdmittedFile> LookUpFile(Context& context, const PackageId& package,
                                const pypi::Version& version, std::string_view filename) {
  const pypi::IndexRelease* release = nullptr;
  const auto find_in = [&](const PythonReleases& releases) -> const pypi::IndexFile* {
    const auto listed = std::ranges::find(releases, version, &pypi::IndexRelease::version);
    if (listed == releases.end()) return nullptr;
    release = &*listed;
    const auto file = std::ranges::find(release->files(), filename, &pypi::IndexFile::filename);
    return file == release->files().end() ? nullptr : &*file;
  };
  const PythonReleases releases =
      TRY(ReadProject(context, package, context.policy.metadata_max_age_hours * kSecondsPerHour,
                      [&](const PythonReleases& cached) { return find_in(cached) != nullptr; }));
  const pypi::IndexFile* file = find_in(releases);
  if (file == nullptr) return Error(Code::kNotFound, "the approved index has no file {}", filename);
  if (!file->sha256) return Unverifiable();
  return AdmittedFile{
      TRY(pypi::DescribeFile(context, package, releases, *release, release->Fingerprint(), *file)),
      *file};
}

std::optional<AdmittedFile> AdmitFile(Inquiry& inquiry, const PackageId& package,
                                      std::string_view filename) {
  const std::optional<pypi::Version> version = pypi::VersionInFilename(package, filename);
  if (!version) {
    return inquiry.Fail(package,
                        Error(Code::kNotFound, "'{:.250}' is not a wheel or source archive of {}",
                              filename, package.name()));
  }
  const Release release{package, version->ToString()};
  if (!inquiry.MayLookUp(release)) return std::nullopt;
  Result<AdmittedFile> found = LookUpFile(inquiry.context, package, *version, filename);
  if (!found) return inquiry.Fail(release, found.error());
  if (!inquiry.Admits(found->candidate)) return std::nullopt;
  return *std::move(found);
}

Result<std::string> ReadListedMetadata(Context& context, const AdmittedFile& admitted) {
  const Release& release = admitted.candidate.release;
  if (!admitted.file.metadata_sha256) {
    return Error(Code::kNotFound, "the approved index lists no hashed metadata for {}",
                 admitted.file.filename);
  }
  std::string text = TRY(pypi::IndexClientOf(context).GetMetadataText(
      TRY(context.UpstreamFor(release.package)), admitted.file));
  TRY(pypi::CheckIdentity("METADATA", text, release));
  return text;
}

}  // namespace

std::optional<PypiOffer> OfferPypiProject(Inquiry& inquiry, const PackageId& package) {
  Context& context = inquiry.context;
  if (!inquiry.MayLookUp({package})) return std::nullopt;
  const auto releases = ReadProject(context, package, context.policy.ListingMaxAgeSeconds());
  if (!releases) return inquiry.Fail(package, releases.error());

  std::vector<JudgedRelease> judged(releases->size());
  ParallelFor(
      judged.size(), pypi::NeedsLicenses(context.policy) ? kFetchThreads : 1,
      [&](std::size_t i) { judged[i] = JudgeFiles(context, package, *releases, (*releases)[i]); });

  PypiOffer offer;
  std::optional<Candidate> speaker;
  for (std::size_t i = 0; i < judged.size(); ++i) {
    std::string version = (*releases)[i].version().ToString();
    if (!judged[i].allowed.empty()) {
      if (offer.allowed.empty()) speaker = judged[i].candidate;
      offer.allowed.push_back({std::move(version), std::move(judged[i].allowed)});
    } else if (judged[i].objection) {
      if (offer.allowed.empty() && offer.withheld.empty()) speaker = judged[i].candidate;
      offer.withheld.push_back(
          {{std::move(version), *judged[i].objection}, (*releases)[i].files()});
    }
  }
  // The rules about a name come out the same for each of its releases.
  const bool is_admitted = speaker && inquiry.Admits(*speaker);
  if (!offer.allowed.empty()) return is_admitted ? std::optional(std::move(offer)) : std::nullopt;
  if (offer.withheld.empty()) {
    return inquiry.Fail(
        package, Error(Code::kNotFound, "the approved index has no release of {}", package.name()));
  }
  inquiry.Add(Release{package, offer.withheld.front().version}, {offer.withheld.front().finding});
  return std::nullopt;
}

std::optional<Payload> OfferPypiFile(Inquiry& inquiry, CheckedArchives& archives,
                                     const PackageId& package, std::string_view filename) {
  const std::optional<AdmittedFile> admitted = AdmitFile(inquiry, package, filename);
  if (!admitted) return std::nullopt;
  const Candidate& candidate = admitted->candidate;
  const auto checked = archives.Get(
      fmt::format("pypi {} {} {}", package.name(), admitted->file.sha256->ToString(), filename),
      [&] {
        return KeptIfSound(CheckPythonFile(inquiry.context, candidate.release, admitted->file));
      });
  if (!*checked) return inquiry.Fail(candidate.release, checked->error());
  for (const auto& [path, code] : (*checked)->startup_code) {
    inquiry.Add(candidate.release, JudgeStartupCode(inquiry.context.gate, candidate, path, code));
  }
  inquiry.Add(candidate.release,
              JudgePythonArchive(inquiry.context, candidate, filename, (*checked)->survey));
  if (!inquiry.Vouch(candidate.release, (*checked)->dependencies)) return std::nullopt;
  return (*checked)->payload;
}

std::optional<Payload> OfferPypiMetadata(Inquiry& inquiry, const PackageId& package,
                                         std::string_view filename) {
  const std::optional<AdmittedFile> admitted = AdmitFile(inquiry, package, filename);
  if (!admitted) return std::nullopt;
  const Release& release = admitted->candidate.release;
  Result<std::string> text = ReadListedMetadata(inquiry.context, *admitted);
  if (!text) return inquiry.Fail(release, text.error());
  if (!inquiry.Vouch(release, PackagesRequiredBy(*text))) return std::nullopt;
  const std::uint64_t size_bytes = text->size();
  return Payload{.bytes = SharedBytes(*std::move(text)), .size_bytes = size_bytes};
}

}  // namespace tidegate::mirror
