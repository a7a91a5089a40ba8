#include "workflow/npm/registry_access.h"

#include <algorithm>

#include "core/npm/traits.h"
#include "registry-mirror/npm/registry.h"
#include "resolver/npm/version_picker.h"
#include "verifier/verified_archive.h"
#include "workflow/choice.h"
#include "workflow/sightings.h"
#include "workflow/verification/publications.h"

namespace tidegate::npm {
namespace {

using Search = std::function<Result<std::optional<KnownRelease>>(const Packument&)>;

RegistryClient ClientOf(Context& context) {
  return {context.http, {context.store.metadata_cache(), context.store.staging()}};
}

/// Asks the registry before it says that nothing matches, since the match may be newer than the
/// cache.
Result<KnownRelease> Find(Context& context, const PackageId& package, std::string_view wanted,
                          std::int64_t max_age_seconds, const Search& search) {
  const Upstream registry = TRY(context.UpstreamFor(package));
  const RegistryClient client = ClientOf(context);
  if (const std::optional<Packument> cached =
          client.FindCached(registry, package, max_age_seconds)) {
    if (std::optional<KnownRelease> found = TRY(search(*cached))) return *std::move(found);
  }
  const Result<Packument> packument = client.Refresh(registry, package);
  if (packument.FailedWith(Code::kNotFound)) TRY(RememberAbsence(context, package));
  if (!packument) return packument.error();
  if (std::optional<KnownRelease> found = TRY(search(*packument))) return *std::move(found);
  return Error(Code::kNotFound, "the approved registry has no release of {} that matches '{}'",
               package.name(), wanted);
}

}  // namespace

Result<KnownRelease> DescribeRelease(Context& context, const PackageId& package,
                                     const Packument& packument, ReleaseFacts facts) {
  Candidate candidate{.release = {package, facts.manifest.version},
                      .integrity = facts.integrity ? facts.integrity->ToString() : ""};
  candidate.registry = TRY(RecallFacts(context, candidate.release, facts.published));
  candidate.registry->deprecation = facts.deprecation;
  candidate.registry->license = facts.license;
  candidate.registry->publication = TRY(DescribePublication(context, package, packument, facts));
  return KnownRelease{std::move(facts), std::move(candidate)};
}

Result<KnownRelease> LookUpRelease(Context& context, const Release& release) {
  if (const auto chosen = context.npm_choices.Find(release)) return *chosen;
  const auto search = [&](const Packument& packument) -> Result<std::optional<KnownRelease>> {
    const std::optional<Packument::Entry> entry = packument.Find(release.version);
    if (!entry) return std::nullopt;
    return TRY(DescribeRelease(context, release.package, packument, TRY(FactsOf(*entry))));
  };
  return Find(context, release.package, release.version,
              context.policy.metadata_max_age_hours * kSecondsPerHour, search);
}

Result<KnownRelease> ChooseRelease(Context& context, const PackageId& package, const Spec& spec,
                                   const Target& target, Freshness freshness,
                                   const PackageManager& installer) {
  const auto search = [&](const Packument& packument) -> Result<std::optional<KnownRelease>> {
    PolicyChoice choice(context.gate);
    std::optional<KnownRelease> chosen;
    const auto accept = [&](ReleaseFacts facts) -> Result<bool> {
      KnownRelease offered = TRY(DescribeRelease(context, package, packument, std::move(facts)));
      const bool is_done = choice.Offer(offered.candidate);
      if (choice.chosen().release == offered.candidate.release) chosen = std::move(offered);
      return is_done || installer.sees_refused;
    };
    TRY(OfferVersions(packument, spec, target, accept, installer));
    if (!chosen) return chosen;
    context.npm_choices.Put(chosen->candidate.release, *chosen);
    chosen->explanation = choice.Explain();
    return chosen;
  };
  if (const auto known = context.npm_listings.Find(package);
      known && freshness == Freshness::kRecent) {
    if (std::optional<KnownRelease> found = TRY(search(*known))) return *std::move(found);
  }
  return Find(context, package, spec.selector,
              freshness == Freshness::kCurrent ? 0 : context.policy.ListingMaxAgeSeconds(),
              [&](const Packument& packument) {
                context.npm_listings.Put(package, packument);
                return search(packument);
              });
}

std::vector<PackageId> PackagesNamedBy(const Manifest& manifest) {
  std::vector<PackageId> packages;
  for (const auto& [name, dependency] : manifest.dependencies) {
    // A bundled name need not be the publisher's on the registry, so it is no endorsement.
    // Nor is an optional peer, which the release does not need.
    if (std::ranges::count(manifest.bundled, name) > 0 ||
        dependency.kind == Dependency::Kind::kOptionalPeer) {
      continue;
    }
    Result<PackageId> package = PackageId::Parse(kEcosystem, PackageBehind(name, dependency.spec));
    if (package) packages.push_back(*std::move(package));
  }
  return packages;
}

Result<VerifiedArchive> FetchArchive(Context& context, const Release& release,
                                     const ReleaseFacts& facts, const std::vector<Pin>& pins) {
  const auto download = [&]() -> Result<std::string> {
    const Upstream registry = TRY(context.UpstreamFor(release.package));
    return ClientOf(context).DownloadArchive(registry, release, facts);
  };
  return ObtainArchive(context.store.archives(), pins, download, context.progress);
}

}  // namespace tidegate::npm
