#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/package_id.h"
#include "registry-mirror/metadata_cache.h"
#include "registry-mirror/npm/packument.h"

namespace tidegate::npm {

/// Speaks the npm registry protocol, and caches what it learns. Thread-safe.
/// It sends whatever name it is given: callers ask the gate first.
class RegistryClient {
 public:
  RegistryClient(HttpClient& http, MetadataCache cache) : http_(http), cache_(std::move(cache)) {}

  /// The cached copy, if it was confirmed within `max_age_seconds`, or at any age if offline.
  std::optional<Packument> FindCached(const Upstream& registry, const PackageId& package,
                                      std::int64_t max_age_seconds) const;
  /// Asks the registry. Code::kNotFound if it has no such package.
  Result<Packument> Refresh(const Upstream& registry, const PackageId& package) const;

  /// The document that lists the keys with which it signs; an empty object if it has none. From
  /// the cache if that was confirmed within `max_age_seconds`, or if the registry does not answer.
  /// With no age, the registry must answer.
  Result<JsonDocument> GetKeys(const Upstream& registry,
                               std::optional<std::int64_t> max_age_seconds) const;

  /// The bytes are not verified.
  Result<std::string> DownloadArchive(const Upstream& registry, const Release& release,
                                      const ReleaseFacts& facts) const;

 private:
  CachedDocument DocumentOf(const Upstream& registry, const PackageId& package) const;

  HttpClient& http_;
  MetadataCache cache_;
};

/// "@scope/name/-/name-1.0.0.tgz", where registries keep a release's archive.
std::string ArchivePath(const Release& release);

}  // namespace tidegate::npm
