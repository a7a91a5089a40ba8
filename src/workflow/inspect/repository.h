#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "core/result.h"

namespace tidegate {

/// Where a package says that its source is. The publisher wrote that, so only a host and plain path
/// segments are taken from it, and the address that is fetched is made of a forge in the policy.
struct Repository {
  /// Reads the spellings of package.json and of project links. Fails with Code::kUnavailable.
  static Result<Repository> Parse(std::string_view text);

  /// In lower case, with a web address's port.
  std::string host;
  /// Such as "owner/name". Safe as it stands in a URL's path.
  std::string path;
  /// The folder that a link such as ".../tree/main/packages/a" leads to.
  std::string folder;
};

/// The tags that usually mark a release, likeliest first.
std::vector<std::string> UsualTagsOf(const Release& release, bool shares_repository);

}  // namespace tidegate
