#pragma once

// What one approval lets the host fetch for a script. The script chooses the URLs, and a URL can
// carry data out, so the approval names the folders that they lie in and bounds all the rest.

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "store/reviews.h"

namespace tidegate {

/// Different URLs under one approval, in all builds together, whether or not they answered.
inline constexpr std::size_t kMostDownloads = 32;
inline constexpr std::size_t kDownloadUrlBytes = 500;
inline constexpr std::size_t kMostDownloadFolders = 8;

/// The URL of a request such as "GET https://host/file", if it is one that the host would make: a
/// GET or HEAD, with no login, and no ".." in any spelling.
std::optional<std::string_view> DownloadUrlOf(std::string_view request);

/// The origin and the first folder of such a URL, with a final slash. On a shared host, that folder
/// is the account or the bucket.
std::string DownloadFolderOf(std::string_view url);

/// A finding of `script-network` whose approval has the host fetch.
struct DownloadReview {
  /// Nothing for any other finding.
  static std::optional<DownloadReview> Of(const ReviewKey& key);
  std::string Detail() const;
  bool Covers(std::string_view url) const;

  /// Of the requests that the reviewer was shown. As a detail by itself, it accepts them and has
  /// nothing fetched.
  std::string fingerprint;
  std::set<std::string> folders;
};

/// Names a reviewer's decision that the scripts of the archive of a finding do not run.
ReviewKey SkipKey(ReviewKey finding);

}  // namespace tidegate
