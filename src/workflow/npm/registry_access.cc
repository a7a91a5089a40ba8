#include "workflow/npm/registry_access.h"

#include "registry-mirror/npm/registry.h"
#include "verifier/cached_archive.h"

namespace tidegate::npm {
namespace {

RegistryClient ClientOf(Context& context) {
  return {context.http, {context.store.metadata_cache(), context.store.staging()}};
}

}  // namespace

Result<ReleaseFacts> LookUpRelease(Context& context, const Release& release) {
  const Upstream registry = TRY(context.UpstreamFor(release.package));
  return ClientOf(context).GetRelease(registry, release,
                                      context.policy.metadata_max_age_hours * kSecondsPerHour);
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
