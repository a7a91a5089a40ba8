#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "core/result.h"
#include "core/spool.h"
#include "pipeline/context.h"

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

/// By clean path.
using FileContents = std::map<std::string, Content>;

struct Checkout {
  /// The commit or tag that was found.
  std::string ref;
  FileContents files;
};

/// The first of `refs` that the repository has, if the policy approves its forge. No hash pins what
/// a forge sends, so it is only ever compared: nothing of it is kept, run or put in an image.
Result<Checkout> FetchCheckout(Context& context, const Repository& repository,
                               const std::vector<std::string>& refs, Spool& spool);

}  // namespace tidegate
