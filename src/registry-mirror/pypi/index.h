#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/pypi/core_metadata.h"
#include "registry-mirror/metadata_cache.h"
#include "registry-mirror/pypi/release.h"

namespace tidegate::pypi {

/// Speaks the Simple API of Python package indexes, and caches what it learns. Thread-safe.
/// It sends whatever name it is given: callers ask the gate first.
class IndexClient {
 public:
  IndexClient(HttpClient& http, MetadataCache cache) : http_(http), cache_(std::move(cache)) {}

  /// Newest first; none if the package has no files left. From the cache if that was confirmed
  /// within `max_age_seconds`, or if offline. Code::kNotFound if the index has no such package.
  Result<std::vector<IndexRelease>> GetReleases(const Upstream& index, const PackageId& package,
                                                std::int64_t max_age_seconds) const;

  /// For a file that `has_metadata`. Code::kIntegrity if it lacks the hash that the index lists.
  Result<CoreMetadata> GetMetadata(const Upstream& index, const IndexFile& file) const;

  /// The same, as it was served.
  Result<std::string> GetMetadataText(const Upstream& index, const IndexFile& file) const;

  /// DeclaredLicense() of one of its files, a wheel if possible. Empty if none has metadata.
  Result<std::string> GetLicense(const Upstream& index, const IndexRelease& release) const;

 private:
  HttpClient& http_;
  MetadataCache cache_;
};

}  // namespace tidegate::pypi
