#include "registry-mirror/debian/repository.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::debian {

Repository::Repository(HttpClient& http, Url url, Suite suite)
    // Plain http is safe here, because a signature covers everything that is fetched.
    : http_(&http), upstream_{.url = std::move(url), .allow_http = true}, suite_(suite) {}

std::vector<Repository> Repository::Snapshots(HttpClient& http, const Url& snapshot_mirror,
                                              Listing listing) {
  const std::string_view archive = listing.suite == Suite::kMain ? "debian" : "debian-security";
  std::vector<Repository> snapshots;
  // A time names the last snapshot before it, and an index is captured hours after it is dated.
  for (const std::int64_t delay_hours : {0, 6, 24}) {
    std::string time = FormatTimestamp(listing.index_date + delay_hours * kSecondsPerHour);
    std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
    snapshots.emplace_back(http, snapshot_mirror.Below(fmt::format("{}/{}/", archive, time)),
                           listing.suite);
    snapshots.back().is_snapshot_ = true;
  }
  return snapshots;
}

Result<std::string> Repository::Fetch(std::string_view path, std::uint64_t max_bytes) const {
  // Object stores read a bare "+" as a space.
  const Url url = upstream_.url.Below(ReplaceAll(path, "+", "%2B"));
  return TRY(http_->Get(upstream_, {.url = url, .max_bytes = max_bytes})).body;
}

Result<std::string> Repository::FetchInRelease() const {
  return Fetch(fmt::format("dists/{}/InRelease", CodenameOf(suite_)), limits::kManifestBytes);
}

Result<std::string> Repository::FetchIndex(std::string_view path,
                                           const std::optional<Hash>& by_hash) const {
  const std::string by_name = fmt::format("dists/{}/{}", CodenameOf(suite_), path);
  if (by_hash) {
    Result<std::string> index =
        Fetch(fmt::format("{}/by-hash/SHA256/{}", ParentOf(by_name), by_hash->Hex()),
              limits::kMetadataBytes);
    if (!index.FailedWith(Code::kNotFound)) return index;
  }
  return Fetch(by_name, limits::kMetadataBytes);
}

Result<std::string> Repository::FetchPackage(const PackageRecord& package) const {
  // The slack lets a wrong file arrive, so that it is reported as wrong rather than as too long.
  return Fetch(package.filename,
               std::min(package.size_bytes + limits::kMiB, limits::kArchiveBytes));
}

}  // namespace tidegate::debian
