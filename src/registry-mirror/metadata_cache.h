#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/content.h"
#include "core/package_id.h"
#include "core/timestamp.h"
#include "registry-mirror/http_client.h"

namespace tidegate {

struct MetadataCache {
  Path directory;
  Path staging;
};

inline constexpr std::int64_t kAnyAge = std::numeric_limits<std::int64_t>::max();

/// When the stalest of the cached listings of these packages was last confirmed; now if there is
/// none.
Timestamp OldestConfirmation(const Path& directory, const std::vector<PackageId>& packages);

/// The cache's place for one document of one upstream. What is kept there is the caller's affair,
/// and so is checking it when it is read. `http` and `upstream` must outlive this.
class CachedDocument {
 public:
  /// `name` must be safe as a file name once its slashes are replaced.
  CachedDocument(HttpClient& http, const MetadataCache& cache, const Upstream& upstream,
                 Ecosystem ecosystem, std::string_view name);

  /// The copy, if the upstream confirmed it within `max_age_seconds`, or at any age if offline.
  std::optional<SharedBytes> Load(std::int64_t max_age_seconds) const;
  /// Asks the upstream. "Unchanged" makes the copy fresh again, and "not found" removes it.
  Result<HttpResponse> Fetch(const HttpRequest& request) const;
  Status Store(std::string_view bytes) const;

 private:
  HttpClient& http_;
  const Upstream& upstream_;
  Path path_;
  Path staging_;
};

/// A field is any bytes, after their count. Only for files that stay on this machine.
void AppendField(std::string& fields, std::string_view field);
std::optional<std::string_view> TakeField(std::string_view& fields);

}  // namespace tidegate
