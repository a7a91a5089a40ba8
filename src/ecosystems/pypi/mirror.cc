#include "ecosystems/pypi/mirror.h"

#include <algorithm>
#include <set>

#include "core/parallel_fetch.h"
#include "core/pypi/wheel_tags.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/first_use.h"
#include "verifier/pypi/identity.h"
#include "verifier/pypi/source_archive.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {
namespace {

struct HeldFile {
  VerifiedFile verified;
  std::shared_ptr<const UniqueFd> descriptor;
};

Result<HeldFile> HoldCached(const Store& store, const Pin& pin) {
  const auto descriptor = std::make_shared<const UniqueFd>(
      TRY(OpenFile(store.archives().PathOf(pin.integrity.hashes().front()))));
  const Content content(descriptor, 0, TRY(FileSize(descriptor->get())));
  return HeldFile{TRY(VerifiedFile::Verify({pin}, content)), descriptor};
}

Result<HeldFile> Hold(Context& context, const AdmittedRelease& release, const IndexFile& file,
                      const Pin& pin) {
  const UniqueFd no_collection = TRY(context.store.HoldOffCollector());
  Result<HeldFile> held = HoldCached(context.store, pin);
  if (held) return held;
  Result<VerifiedFile> fetched = FetchFile(context, release, file, {pin});
  if (fetched.FailedWith(Code::kNotFound)) {
    return std::move(fetched)
        .error()
        .As(Code::kUnavailable)
        .Hint("the index lists this file but does not serve it; tell its operator");
  }
  if (!fetched) return std::move(fetched).error();
  return HoldCached(context.store, pin);
}

Result<CheckedArchive> CheckPythonFile(Context& context, const AdmittedRelease& release,
                                       const IndexFile& file, const Pin& pin) {
  const HeldFile held = TRY(Hold(context, release, file, pin));
  const Content& content = held.verified.content();
  CheckedArchive checked{.payload = {.size_bytes = content.size()}};
  Spool spool(context.store.staging());
  OpenedFile opened = TRY(OpenIndexFile(context, release, file, {pin}, spool, &held.verified));
  checked.dependencies = PackagesRequiredBy(opened.metadata());
  checked.holds = std::move(opened.holds);
  if (content.size() <= kMostBytesInMemory) {
    checked.payload.bytes = SharedBytes(TRY(content.ReadAll()));
  } else {
    checked.payload.file = held.descriptor;
  }
  return checked;
}

struct JudgedRelease {
  std::vector<IndexFile> allowed;
  /// Of an allowed file if there is one.
  std::optional<Candidate> candidate;
  std::optional<Finding> objection;
};

JudgedRelease JudgeFiles(Context& context, const ClearedName& name, const Releases& listing,
                         const IndexRelease& release) {
  const std::string fingerprint = release.Fingerprint();
  std::vector<IndexFile> files = release.files();
  std::ranges::stable_sort(files, std::greater(), &IndexFile::uploaded);
  JudgedRelease judged;
  // Files of one kind differ to the gate only by date, yank and provenance, so one that passes
  // speaks for older ones that are like it, unless the home has opened some.
  std::set<std::pair<bool, bool>> passed;
  const auto learnt = context.facts.About({{name.package(), release.version().ToString()}});
  const bool are_alike = learnt && learnt->empty();
  for (IndexFile& file : files) {
    const std::pair kind(file.filename.ends_with(".whl"), file.has_provenance);
    if (!passed.contains(kind) || !file.uploaded || file.yanked || !file.sha256) {
      const Result<Candidate> candidate =
          DescribeFile(context, name, listing, release, fingerprint, file);
      const std::vector<Finding> findings =
          candidate ? context.admission.Objections(*candidate)
                    : std::vector{context.admission.Explain(candidate.error())};
      if (candidate && judged.allowed.empty()) judged.candidate = *candidate;
      if (!findings.empty()) {
        judged.objection = GravestOf(findings);
        // A client would take the same code from another of its files.
        if (candidate && std::ranges::any_of(findings, HoldsForCode))
          return {{}, *candidate, judged.objection};
        continue;
      }
      if (are_alike) passed.insert(kind);
    }
    judged.allowed.push_back(std::move(file));
  }
  return judged;
}

template <typename Described>
struct FileOf {
  Described release;
  IndexFile file;
};

using AdmittedFile = FileOf<AdmittedRelease>;

Result<FileOf<Candidate>> LookUpFile(Context& context, const ClearedName& name,
                                     const Version& version, std::string_view filename) {
  const IndexRelease* release = nullptr;
  const auto find_in = [&](const Releases& releases) -> const IndexFile* {
    const auto listed = std::ranges::find(releases, version, &IndexRelease::version);
    if (listed == releases.end()) return nullptr;
    release = &*listed;
    const auto file = std::ranges::find(release->files(), filename, &IndexFile::filename);
    return file == release->files().end() ? nullptr : &*file;
  };
  const Releases releases =
      TRY(ReadListing(context, name, context.policy.metadata_max_age_hours * kSecondsPerHour,
                      [&](const Releases& cached) { return find_in(cached) != nullptr; }));
  const IndexFile* file = find_in(releases);
  if (file == nullptr) return Error(Code::kNotFound, "the approved index has no file {}", filename);
  return FileOf<Candidate>{
      TRY(DescribeFile(context, name, releases, *release, release->Fingerprint(), *file)), *file};
}

std::optional<AdmittedFile> AdmitFile(MirrorRequest& request, const PackageId& package,
                                      std::string_view filename) {
  const std::optional<Version> version = VersionInFilename(package, filename);
  if (!version) {
    return request.Fail(package,
                        Error(Code::kNotFound, "'{:.250}' is not a wheel or source archive of {}",
                              filename, package.name()));
  }
  const Release release{package, version->ToString()};
  const std::optional<ClearedName> name = request.Clear(release);
  if (!name) return std::nullopt;
  Result<FileOf<Candidate>> found = LookUpFile(request.context, *name, *version, filename);
  if (!found) return request.Fail(release, found.error());
  std::optional<AdmittedRelease> admitted = request.Admit(found->release);
  if (!admitted) return std::nullopt;
  return AdmittedFile{*std::move(admitted), std::move(found->file)};
}

Result<std::string> ReadListedMetadata(Context& context, const AdmittedFile& admitted) {
  const Release& release = admitted.release.release();
  if (!admitted.file.metadata_sha256) {
    return Error(Code::kNotFound, "the approved index lists no hashed metadata for {}",
                 admitted.file.filename);
  }
  std::string text = TRY(IndexClientOf(context).GetMetadataText(
      TRY(context.UpstreamFor(admitted.release)), admitted.file));
  TRY(CheckIdentity("METADATA", text, release));
  return text;
}

}  // namespace

std::optional<ServedProject> ServeProject(MirrorRequest& request, const PackageId& package) {
  Context& context = request.context;
  const std::optional<ClearedName> name = request.Clear({package});
  if (!name) return std::nullopt;
  const auto releases = ReadListing(context, *name, context.policy.ListingMaxAgeSeconds());
  if (!releases) return request.Fail(package, releases.error());

  std::vector<JudgedRelease> judged(releases->size());
  ParallelFetch(
      judged.size(), NeedsLicenses(context.policy) ? kFetchThreads : 1,
      [&](std::size_t i) { judged[i] = JudgeFiles(context, *name, *releases, (*releases)[i]); });

  ServedProject served;
  std::optional<Candidate> newest;
  for (std::size_t i = 0; i < judged.size(); ++i) {
    std::string version = (*releases)[i].version().ToString();
    if (!judged[i].allowed.empty()) {
      if (served.allowed.empty()) newest = judged[i].candidate;
      served.allowed.push_back({std::move(version), std::move(judged[i].allowed)});
    } else if (judged[i].objection) {
      if (served.allowed.empty() && served.withheld.empty()) newest = judged[i].candidate;
      served.withheld.push_back(
          {{std::move(version), *judged[i].objection}, (*releases)[i].files()});
    }
  }
  // The rules about a name come out the same for each of its releases.
  const bool is_admitted = newest && request.Admit(*newest);
  if (!served.allowed.empty()) return is_admitted ? std::optional(std::move(served)) : std::nullopt;
  if (served.withheld.empty()) {
    return request.Fail(
        package, Error(Code::kNotFound, "the approved index has no release of {}", package.name()));
  }
  request.report.Add(Release{package, served.withheld.front().version},
                     {served.withheld.front().finding});
  return std::nullopt;
}

std::optional<Payload> ServeFile(MirrorRequest& request, CheckedArchives& archives,
                                 const PackageId& package, std::string_view filename) {
  std::optional<AdmittedFile> admitted = AdmitFile(request, package, filename);
  if (!admitted) return std::nullopt;
  const Result<Pin> pin = admitted->file.sha256
                              ? Pin{"the index", *admitted->file.sha256}
                              : PinOnFirstUse(request.context, admitted->release, admitted->file);
  if (!pin) return request.Fail(admitted->release.release(), pin.error());
  // What the home knows of an archive goes by its hash, which may only now be known.
  if (admitted->release.candidate().archive.empty())
    admitted = AdmitFile(request, package, filename);
  if (!admitted) return std::nullopt;
  const AdmittedRelease& release = admitted->release;
  const auto checked = archives.Get(
      fmt::format("pypi {} {} {}", package.name(), pin->integrity.ToString(), filename),
      [&] { return KeptIfSound(CheckPythonFile(request.context, release, admitted->file, *pin)); });
  if (!*checked) return request.Fail(release.release(), checked->error());
  return request.Serve(release,
                       DescribeContent(request.context, release, admitted->file, (*checked)->holds),
                       **checked);
}

std::optional<Payload> ServeMetadata(MirrorRequest& request, const PackageId& package,
                                     std::string_view filename) {
  const std::optional<AdmittedFile> admitted = AdmitFile(request, package, filename);
  if (!admitted) return std::nullopt;
  const Release& release = admitted->release.release();
  Result<std::string> text = ReadListedMetadata(request.context, *admitted);
  if (!text) return request.Fail(release, text.error());
  if (!request.RememberDependants({{admitted->release.candidate(), PackagesRequiredBy(*text)}}))
    return std::nullopt;
  const std::uint64_t size_bytes = text->size();
  return Payload{.bytes = SharedBytes(*std::move(text)), .size_bytes = size_bytes};
}

}  // namespace tidegate::pypi
