#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "registry-mirror/debian/package_record.h"
#include "registry-mirror/http_client.h"

namespace tidegate::debian {

/// One suite on one mirror. Nothing that it returns is verified; a missing file is Code::kNotFound.
class Repository {
 public:
  Repository(HttpClient& http, Url url, Suite suite);
  /// The snapshots that may hold the index of that date, oldest first.
  static std::vector<Repository> Snapshots(HttpClient& http, const Url& snapshot_mirror,
                                           Listing listing);

  const Url& url() const { return upstream_.url; }
  Suite suite() const { return suite_; }
  bool is_snapshot() const { return is_snapshot_; }

  Result<std::string> FetchInRelease() const;
  /// `path` is as InRelease lists it. Given a hash, it asks by that first, which stays right while
  /// a mirror is being updated.
  Result<std::string> FetchIndex(std::string_view path, const std::optional<Hash>& by_hash) const;
  Result<std::string> FetchPackage(const PackageRecord& package) const;

 private:
  Result<std::string> Fetch(std::string_view path, std::uint64_t max_bytes) const;

  HttpClient* http_;
  Upstream upstream_;
  Suite suite_;
  bool is_snapshot_ = false;
};

}  // namespace tidegate::debian
