#include "registry-mirror/npm/registry.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <limits>

#include "core/atomic_file.h"
#include "core/digest.h"
#include "core/limits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

constexpr std::int64_t kAnyAge = std::numeric_limits<std::int64_t>::max();

}  // namespace

std::string ArchivePath(const Release& release) {
  const std::string& name = release.package.name();
  return fmt::format("{}/-/{}-{}.tgz", name, BaseName(name), release.version);
}

Path RegistryClient::CachePath(const Upstream& registry, const PackageId& package) const {
  // One registry's answer must never pass for another's.
  const std::string origin = Digest::Of(registry.url.Below("").ToString()).Hex().substr(0, 32);
  return cache_.directory / ("npm-" + origin) / ReplaceAll(package.name(), "/", "+");
}

std::optional<Packument> RegistryClient::LoadCached(const Path& path,
                                                    std::int64_t max_age_seconds) const {
  const Result<UniqueFd> file = OpenFile(path);
  struct stat status{};
  if (!file || fstat(file->get(), &status) != 0) return std::nullopt;
  // The file's time is when the registry last confirmed it.
  if (!http_.offline() && Now() - status.st_mtime >= max_age_seconds) return std::nullopt;
  Result<SharedBytes> bytes = SharedBytes::Map(file->get());
  return bytes ? Packument::FromCache(*std::move(bytes)) : std::nullopt;
}

Result<Packument> RegistryClient::Refresh(const Upstream& registry,
                                          const PackageId& package) const {
  const Path path = CachePath(registry, package);
  std::optional<Packument> cached = LoadCached(path, kAnyAge);
  // The abbreviated form would be smaller, but it has no publish dates, licences or libc.
  const HttpRequest request{.url = registry.url.Below(ReplaceAll(package.name(), "/", "%2f")),
                            .max_bytes = limits::kMetadataBytes,
                            .accept = "application/json",
                            .etag = std::string(cached ? cached->etag() : "")};
  Result<HttpResponse> response = http_.Get(registry, request);
  if (response.FailedWith(Code::kNotFound)) {
    unlink(path.c_str());
    return Error(Code::kNotFound, "the approved registry has no package {}", package.name());
  }
  if (!response) return std::move(response).error();
  if (response->IsUnchanged()) {
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return *std::move(cached);
  }
  const CoreSlot slot;
  Packument packument = TRY(Packument::FromRegistry(std::move(response->body), response->etag));
  TRY(WriteCacheFile(path, packument.bytes(), cache_.staging));
  return packument;
}

Result<Packument> RegistryClient::GetPackument(const Upstream& registry, const PackageId& package,
                                               std::int64_t max_age_seconds) const {
  if (auto cached = LoadCached(CachePath(registry, package), max_age_seconds)) {
    return *std::move(cached);
  }
  return Refresh(registry, package);
}

Result<ReleaseFacts> RegistryClient::GetRelease(const Upstream& registry, const Release& release,
                                                std::int64_t max_age_seconds) const {
  if (const auto cached = LoadCached(CachePath(registry, release.package), max_age_seconds)) {
    if (const auto entry = cached->Find(release.version)) return FactsOf(*entry);
  }
  const Packument packument = TRY(Refresh(registry, release.package));
  if (const auto entry = packument.Find(release.version)) return FactsOf(*entry);
  return Error(Code::kNotFound, "the approved registry has no version {} of {}", release.version,
               release.package.name());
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
