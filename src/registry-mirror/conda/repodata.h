#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/digest.h"
#include "registry-mirror/metadata_cache.h"

namespace tidegate::conda {

/// One build of a package, as its channel lists it.
struct PackageRecord {
  const std::string& name() const { return release.package.name(); }

  Release release;
  std::string build;
  std::int64_t build_number = 0;
  /// Below the channel's URL.
  std::string path;
  Hash sha256;
  /// Zero if the channel does not say.
  Timestamp published = 0;
  std::vector<std::string> depends;
  /// These bind only a package that is there anyway.
  std::vector<std::string> constrains;
  /// It tracks a feature, which is how a channel marks a build that is not the usual one.
  bool is_variant = false;
};

/// By name, each with the best first: usual builds, then by version, build number and date.
using PackageIndex = std::map<std::string, std::vector<PackageRecord>, std::less<>>;

/// The part of a channel's index that the packages `roots` can lead to. Only that part is cached,
/// since the whole is hundreds of megabytes. A record with no SHA-256 is left out.
Result<PackageIndex> ReadIndex(HttpClient& http, const MetadataCache& cache,
                               const Upstream& channel, const std::vector<std::string>& roots,
                               std::int64_t max_age_seconds);

}  // namespace tidegate::conda
