#pragma once

#include <string>
#include <vector>

#include "gate/feeds/feed_file.h"

namespace tidegate {

/// Every feed in a home, as they were when it was opened. Threads may share it. Opening takes the
/// same time whatever their size.
class Feeds {
 public:
  /// None.
  Feeds() = default;
  /// The folder need not exist. One feed that cannot be read fails them all.
  static Result<Feeds> Open(const Path& folder);

  /// Sorted by name.
  const std::vector<FeedStatus>& status() const { return status_; }
  /// Code::kUnavailable if a configured feed is too old or was never fetched.
  Status CheckFresh(const FeedSettings& settings, Timestamp now) const;

  /// Sorted by id. Where feeds differ on an id the latest revision counts, and if that is a
  /// withdrawal the advisory is left out.
  Result<std::vector<Advisory>> AdvisoriesFor(const PackageId& package) const;
  /// Ignores letter case.
  Result<std::vector<ListedName>> ListingsOf(const PackageId& package) const;
  /// Most downloaded first. Several lists are interleaved by rank.
  Result<std::vector<std::string>> PopularNames(Ecosystem ecosystem) const;

 private:
  Result<bool> IsWithdrawn(const DatedAdvisory& revision) const;

  /// The most recently updated comes last.
  std::vector<FeedFile> files_;
  std::vector<FeedStatus> status_;
};

/// The two halves of Feeds::CheckFresh(), for one feed.
Status CheckAge(const FeedStatus& feed, const FeedSettings& settings, Timestamp now);
Error NeverFetched(std::string_view name);

}  // namespace tidegate
