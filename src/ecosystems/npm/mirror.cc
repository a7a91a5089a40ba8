#include "ecosystems/npm/mirror.h"

#include <algorithm>
#include <set>

#include "core/npm/semver.h"
#include "core/parallel.h"
#include "ecosystems/npm/archive.h"
#include "verifier/npm/package_archive.h"

namespace tidegate::npm {
namespace {

/// Newest first, without those that no client could choose.
Result<std::vector<KnownRelease>> ListedReleases(Context& context, const ClearedName& name,
                                                 const Packument& packument) {
  std::vector<std::pair<Version, Packument::Entry>> entries;
  for (const Packument::Entry& entry : packument.Entries()) {
    if (auto version = Version::Parse(entry.version)) entries.emplace_back(*version, entry);
  }
  std::ranges::stable_sort(entries, [](const auto& a, const auto& b) { return a.first > b.first; });
  // Each may have a signature to check, which is worth a thread in a long listing.
  constexpr std::size_t kReleasesForAThread = 100;
  std::vector<std::optional<Result<KnownRelease>>> described(entries.size());
  ParallelFor(entries.size(), std::min(CoreCount(), 1 + (entries.size() / kReleasesForAThread)),
              [&](std::size_t i) {
                if (Result<ReleaseFacts> facts = FactsOf(entries[i].second)) {
                  described[i] = DescribeRelease(context, name, packument, *std::move(facts));
                }
              });
  std::vector<KnownRelease> releases;
  for (auto& known : described) {
    if (known) releases.push_back(TRY(*std::move(known)));
  }
  if (!releases.empty()) return releases;
  return Error(Code::kNotFound, "the approved registry has no release of {}",
               name.package().name());
}

/// The newest that is no newer than `wanted`, and is a prerelease only if that is.
std::optional<std::string> StandInFor(const std::string& wanted,
                                      const std::vector<KnownRelease>& allowed) {
  const std::optional<Version> ceiling = Version::Parse(wanted);
  if (!ceiling) return std::nullopt;
  for (const KnownRelease& each : allowed) {
    const std::string& text = each.candidate.release.version;
    const Version version = *Version::Parse(text);
    if (version <= *ceiling && (version.prerelease.empty() || !ceiling->prerelease.empty())) {
      return text;
    }
  }
  return std::nullopt;
}

std::map<std::string, std::string> CorrectedTags(const Packument& packument,
                                                 const std::vector<KnownRelease>& allowed) {
  std::map<std::string, std::string> tags;
  for (const auto& [tag, wanted] : packument.Tags()) {
    if (const auto version = StandInFor(wanted, allowed)) tags[tag] = *version;
  }
  // Clients rely on there being one.
  const auto newest_final = std::ranges::find_if(allowed, [](const KnownRelease& each) {
    return Version::Parse(each.candidate.release.version)->prerelease.empty();
  });
  tags.emplace(
      "latest",
      (newest_final == allowed.end() ? allowed.front() : *newest_final).candidate.release.version);
  return tags;
}

Result<Payload> PayloadOf(const VerifiedArchive& archive, const Path& staging) {
  Payload payload{.size_bytes = archive.bytes().size()};
  if (payload.size_bytes <= kMostBytesInMemory) {
    payload.bytes = SharedBytes(std::string(archive.bytes()));
  } else {
    payload.file = std::make_shared<const UniqueFd>(TRY(CreateScratchFile(staging)));
    TRY(WriteAll(payload.file->get(), archive.bytes()));
  }
  return payload;
}

Result<CheckedArchive> CheckTarball(Context& context, const AdmittedRelease& release,
                                    const ReleaseFacts& listed) {
  Spool spool(context.store.staging());
  OpenedPackage opened = TRY(OpenPackage(context, release, listed, {}, spool));
  return CheckedArchive{TRY(PayloadOf(opened.bytes, context.store.staging())),
                        std::move(opened.holds)};
}

std::optional<std::pair<AdmittedRelease, KnownRelease>> AdmitRelease(MirrorRequest& request,
                                                                     const Release& release) {
  const std::optional<ClearedName> name = request.Clear(release);
  if (!name) return std::nullopt;
  Result<KnownRelease> known = ReadRelease(
      request.context, *name, request.context.policy.metadata_max_age_hours * kSecondsPerHour);
  if (!known) return request.Fail(release, known.error());
  std::optional<AdmittedRelease> admitted = request.Admit(known->candidate);
  if (!admitted ||
      !request.RememberDependants({{known->candidate, PackagesNamedBy(known->facts.manifest)}}))
    return std::nullopt;
  return std::pair(*std::move(admitted), *std::move(known));
}

}  // namespace

std::optional<ServedPackument> ServePackument(MirrorRequest& request, const PackageId& package) {
  Context& context = request.context;
  const std::optional<ClearedName> name = request.Clear({package});
  if (!name) return std::nullopt;
  const auto packument = ReadPackument(context, *name, context.policy.ListingMaxAgeSeconds());
  if (!packument) return request.Fail(package, packument.error());
  auto releases = ListedReleases(context, *name, *packument);
  if (!releases) return request.Fail(package, releases.error());

  ServedPackument served;
  // Of each dependency, only the newest dependant is kept.
  std::vector<Dependant> dependants;
  std::set<PackageId> named;
  const Candidate newest = releases->front().candidate;
  for (KnownRelease& known : *releases) {
    if (const std::vector<Finding> objections = context.admission.Objections(known.candidate);
        !objections.empty()) {
      served.withheld.push_back({known.candidate.release.version, GravestOf(objections)});
      continue;
    }
    std::vector<PackageId> dependencies = PackagesNamedBy(known.facts.manifest);
    std::erase_if(dependencies, [&](const PackageId& each) { return !named.insert(each).second; });
    if (!dependencies.empty()) dependants.push_back({known.candidate, std::move(dependencies)});
    served.allowed.push_back(std::move(known));
  }
  if (served.allowed.empty()) {
    request.Admit(newest);
    request.report.Add(newest.release, {served.withheld.front().finding});
    return std::nullopt;
  }
  // The rules about a name come out the same for each of its releases.
  if (!request.Admit(served.allowed.front().candidate) || !request.RememberDependants(dependants))
    return std::nullopt;
  served.tags = CorrectedTags(*packument, served.allowed);
  return served;
}

std::optional<KnownRelease> ServeRelease(MirrorRequest& request, const Release& release) {
  auto admitted = AdmitRelease(request, release);
  if (!admitted) return std::nullopt;
  return std::move(admitted->second);
}

std::optional<Payload> ServeArchive(MirrorRequest& request, CheckedArchives& archives,
                                    const Release& release) {
  const auto found = AdmitRelease(request, release);
  if (!found) return std::nullopt;
  const AdmittedRelease& admitted = found->first;
  const ReleaseFacts& listed = found->second.facts;
  const auto checked =
      archives.Get(fmt::format("npm {} {}", release.ToString(), admitted.candidate().integrity),
                   [&] { return KeptIfSound(CheckTarball(request.context, admitted, listed)); });
  if (!*checked) return request.Fail(release, checked->error());
  return request.Serve(
      admitted, DescribeContent(request.context, admitted, listed, (*checked)->holds), **checked);
}

}  // namespace tidegate::npm
