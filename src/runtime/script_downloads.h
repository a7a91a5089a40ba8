#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/toolchain.h"
#include "verifier/verified_archive.h"

namespace tidegate {

/// The URLs, in the order asked, of the files that a run was refused and may miss. A script that
/// got a file of the same name and succeeded only tried another mirror, or put the time in a query.
std::vector<std::string> MissedUrls(const ScriptResult& run);

/// Gets the files that one archive's scripts are served. What the host fetches under an approval is
/// pinned in the home by its first answer, for as long as that approval lasts.
class ScriptDownloads {
 public:
  /// `integrity` is the archive's hash, as decisions name it.
  ScriptDownloads(Context& context, const Toolchain& toolchain, Release release,
                  std::string integrity)
      : context_(context),
        toolchain_(toolchain),
        release_(std::move(release)),
        integrity_(std::move(integrity)) {}

  /// Those that reviewers have pinned by their hashes.
  Result<std::vector<ServedFile>> Pinned() const;

  /// Those of MissedUrls() that an approval covers and that have not been tried.
  std::vector<std::string> WantedBy(const ScriptResult& run) const;
  /// Some of `urls`, or none if none is to be had. Many are as a rule fallbacks, which the next run
  /// does not ask for, so it prefers those that are pinned, and takes from one origin. What a site
  /// lacked before is asked for again only if they `are_needed`.
  Result<std::vector<ServedFile>> Fetch(const std::vector<std::string>& urls, bool are_needed);

 private:
  /// What the home's records of the approval that covers `url` start with.
  std::string RecordPrefixFor(const std::string& url) const;
  /// Counts a URL against its approval if it is new, and gives what the home has on record of it.
  Result<std::string> Register(const std::string& url) const;
  /// Nothing if its site has no such file.
  Result<std::optional<ServedFile>> FetchApproved(const std::string& url) const;
  /// Those that the first origin to have any of them has. Goes on past a failure that another
  /// origin could make up for, and leaves the first in `failure`.
  Result<std::vector<ServedFile>> FetchFromOneOrigin(const std::vector<std::string>& urls,
                                                     std::optional<Error>& failure);
  /// With no hash, it takes what comes. Code::kNotFound if the site has no such file.
  Result<VerifiedFile> Obtain(const std::string& url, const std::optional<Hash>& sha256,
                              std::string_view pinned_by) const;

  Context& context_;
  const Toolchain& toolchain_;
  const Release release_;
  const std::string integrity_;
  std::set<std::string> tried_;
};

}  // namespace tidegate
