#include "workflow/mirror/upstreams.h"

#include <algorithm>
#include <tuple>

#include "core/npm/traits.h"
#include "registry-mirror/npm/registry.h"
#include "workflow/pypi/index_access.h"
#include "workflow/sightings.h"

namespace tidegate::mirror {
namespace {

/// `read` takes the greatest age at which the cache will do.
template <typename Listing, typename Reader>
Result<Listing> ReadOrRecall(Context& context, const PackageId& package,
                             std::int64_t max_age_seconds, const Suffices<Listing>& suffices,
                             const Reader& read) {
  Result<Listing> listing = read(max_age_seconds);
  if (listing && suffices && !suffices(*listing)) {
    listing = read(0);
  } else if (listing.FailedWith(Code::kUnavailable)) {
    Result<Listing> stale = read(kAnyAge);
    if (stale && (!suffices || suffices(*stale))) return stale;
  }
  if (listing.FailedWith(Code::kNotFound)) TRY(RememberAbsence(context, package));
  return listing;
}

}  // namespace

Result<npm::Packument> ReadPackument(Context& context, const PackageId& package,
                                     std::int64_t max_age_seconds,
                                     const Suffices<npm::Packument>& suffices) {
  const Upstream registry = TRY(context.UpstreamFor(package));
  const npm::RegistryClient client(context.http,
                                   {context.store.metadata_cache(), context.store.staging()});
  const auto read = [&](std::int64_t age_seconds) -> Result<npm::Packument> {
    if (auto cached = client.FindCached(registry, package, age_seconds)) return *std::move(cached);
    return client.Refresh(registry, package);
  };
  return ReadOrRecall(context, package, max_age_seconds, suffices, read);
}

Result<PythonReleases> ReadProject(Context& context, const PackageId& package,
                                   std::int64_t max_age_seconds,
                                   const Suffices<PythonReleases>& suffices) {
  const Upstream index = TRY(context.UpstreamFor(package));
  return ReadOrRecall(context, package, max_age_seconds, suffices, [&](std::int64_t age_seconds) {
    return pypi::IndexClientOf(context).GetReleases(index, package, age_seconds);
  });
}

Result<npm::KnownRelease> ReadNpmRelease(Context& context, const Release& release,
                                         std::int64_t max_age_seconds) {
  const npm::Packument packument = TRY(ReadPackument(
      context, release.package, max_age_seconds,
      [&](const npm::Packument& cached) { return cached.Find(release.version).has_value(); }));
  if (const auto entry = packument.Find(release.version)) {
    return npm::DescribeRelease(context, release.package, packument, TRY(npm::FactsOf(*entry)));
  }
  return Error(Code::kNotFound, "the approved registry has no release {}", release.ToString());
}

Result<Candidate> RecallCandidate(Context& context, const Release& release) {
  if (release.package.ecosystem() == npm::kEcosystem) {
    return TRY(ReadNpmRelease(context, release, kAnyAge)).candidate;
  }
  const PythonReleases releases = TRY(ReadProject(context, release.package, kAnyAge));
  const std::optional<pypi::Version> version = pypi::Version::Parse(release.version);
  for (const pypi::IndexRelease& listed : releases) {
    if (listed.version() != version || listed.files().empty()) continue;
    const auto best = std::ranges::min_element(listed.files(), {}, [](const pypi::IndexFile& file) {
      return std::tuple(file.yanked.has_value(), !file.has_provenance, file.uploaded);
    });
    return pypi::DescribeFile(context, release.package, releases, listed, listed.Fingerprint(),
                              *best);
  }
  return Error(Code::kNotFound, "the approved index has no release {}", release.ToString());
}

}  // namespace tidegate::mirror
