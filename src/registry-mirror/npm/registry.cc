#include "registry-mirror/npm/registry.h"

#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {

std::string ArchivePath(const Release& release) {
  const std::string& name = release.package.name();
  return fmt::format("{}/-/{}-{}.tgz", name, BaseName(name), release.version);
}

CachedDocument RegistryClient::DocumentOf(const Upstream& registry,
                                          const PackageId& package) const {
  return {http_, cache_, registry, kEcosystem, package.name()};
}

std::optional<Packument> RegistryClient::FindCached(const Upstream& registry,
                                                    const PackageId& package,
                                                    std::int64_t max_age_seconds) const {
  std::optional<SharedBytes> bytes = DocumentOf(registry, package).Load(max_age_seconds);
  return bytes ? Packument::FromCache(*std::move(bytes)) : std::nullopt;
}

Result<Packument> RegistryClient::Refresh(const Upstream& registry,
                                          const PackageId& package) const {
  const CachedDocument document = DocumentOf(registry, package);
  std::optional<Packument> cached = FindCached(registry, package, kAnyAge);
  // The abbreviated form would be smaller, but it has no publish dates, licences or libc.
  const HttpRequest request{.url = registry.url.Below(ReplaceAll(package.name(), "/", "%2f")),
                            .max_bytes = limits::kMetadataBytes,
                            .accept = "application/json",
                            .etag = std::string(cached ? cached->etag() : "")};
  Result<HttpResponse> response = document.Fetch(request);
  if (response.FailedWith(Code::kNotFound)) {
    return Error(Code::kNotFound, "the approved registry has no package {}", package.name());
  }
  if (!response) return std::move(response).error();
  if (response->IsUnchanged()) return *std::move(cached);
  const CoreSlot slot;
  Packument packument = TRY(Packument::FromRegistry(std::move(response->body), response->etag));
  TRY(document.Store(packument.bytes()));
  return packument;
}

Result<JsonDocument> RegistryClient::GetKeys(const Upstream& registry,
                                             std::optional<std::int64_t> max_age_seconds) const {
  // No package's name starts with a dot.
  const CachedDocument document(http_, cache_, registry, kEcosystem, ".keys");
  const auto recall = [&](std::int64_t age_seconds) -> Result<JsonDocument> {
    const std::optional<SharedBytes> bytes = document.Load(age_seconds);
    return JsonDocument::Parse(bytes ? bytes->view() : " ");
  };
  if (Result<JsonDocument> cached = recall(max_age_seconds.value_or(0))) return cached;
  const Result<HttpResponse> response =
      http_.Call(registry, {.url = registry.url.Below("-/npm/v1/keys"),
                            .max_bytes = limits::kMiB,
                            .accept = "application/json"});
  Result<JsonDocument> stale = recall(kAnyAge);
  Result<JsonDocument> fresh =
      JsonDocument::Parse(response && response->status == 200 ? response->body : "{}");
  if (fresh && !(*fresh)["keys"].Items().empty()) {
    TRY(document.Store(response->body));
    return fresh;
  }
  if (!response && !max_age_seconds) return response.error();
  // Keys that were once listed are not forgotten, or hiding them would turn the check off.
  if (stale && (*stale)["keys"]) return stale;
  if (!response) return response.error();
  // Mirrors that do not know the path refuse it, or answer with a page.
  TRY(document.Store("{}"));
  return JsonDocument::Parse("{}");
}

Result<std::string> RegistryClient::DownloadArchive(const Upstream& registry,
                                                    const Release& release,
                                                    const ReleaseFacts& facts) const {
  Url url = registry.url.Below(ArchivePath(release));
  if (!facts.tarball_url.empty()) url = TRY(url.Resolve(facts.tarball_url).As(Code::kUnavailable));
  return TRY(http_.Get(registry, {.url = url, .max_bytes = limits::kArchiveBytes})
                 .As(Code::kUnavailable)
                 .Hint("the registry lists this release but does not serve it; tell its operator"))
      .body;
}

}  // namespace tidegate::npm
