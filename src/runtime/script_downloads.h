#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/toolchain.h"
#include "verifier/verified_archive.h"

namespace tidegate {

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

  /// The URLs, in the order asked, that a run was refused, that an approval covers and that have
  /// not been tried.
  std::vector<std::string> WantedBy(const ScriptResult& run) const;
  /// Those of `urls` that the first origin to have any of them has. Later origins are as a rule
  /// fallbacks, which the next run does not ask. Empty if no origin has any.
  Result<std::vector<ServedFile>> Fetch(const std::vector<std::string>& urls, bool are_needed);

 private:
  /// Nothing if its site has no such file.
  Result<std::optional<ServedFile>> FetchApproved(const std::string& url, bool is_needed) const;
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
