#pragma once

#include <set>
#include <string>
#include <vector>

#include "pipeline/context.h"

namespace tidegate {

/// Who decides, why, and for how long.
struct Ruling {
  bool approved = true;
  /// Empty for the account that runs tidegate.
  std::string by;
  std::string reason;
  /// A date, or a number of days such as "30d". Empty for no end.
  std::string expires;
  /// False approves a script's requests for files without having the host fetch them.
  bool fetches_downloads = true;
};

/// Reads the form of Ruling::expires. Zero for no end.
Result<Timestamp> ExpiryOf(std::string_view text, Timestamp now);

/// Picks reviews by id, by ECOSYSTEM:NAME or by ECOSYSTEM:NAME@VERSION, and optionally by rule.
struct ReviewSelection {
  std::vector<std::string> references;
  std::string rule;
};

/// The queued findings that have not lapsed and that no decision in force answers.
Result<std::vector<WaitingReview>> ListWaiting(Context& context);

/// Each of these changes the ledger and logs it in one step, and returns what it changed.
Result<std::vector<Decision>> Decide(Context& context, const ReviewSelection& selection,
                                     const Ruling& ruling);
Result<std::vector<Decision>> Revoke(Context& context, const ReviewSelection& selection);
Result<std::vector<Decision>> ImportDecisions(Context& context, const Path& file);

/// Lets the scripts of one archive, which has tried to reach the network, have one download.
Result<std::vector<Decision>> PinDownload(Context& context, const std::string& reference,
                                          const std::string& url, std::string_view sha256,
                                          const Ruling& ruling);

/// Has builds leave out the scripts of archives that have tried to reach the network.
Result<std::vector<Decision>> SkipScripts(Context& context, const ReviewSelection& selection,
                                          const Ruling& ruling);

/// Records that advisories are wrong about one release, given as ECOSYSTEM:NAME@VERSION. Each must
/// be one that the feeds now give for it, so that none is set aside ahead of time.
Result<std::vector<Decision>> SetAside(Context& context, const std::string& release,
                                       const std::vector<std::string>& advisories,
                                       const Ruling& ruling);

/// For findings that the caller has just been shown.
Result<std::vector<Decision>> ApplyRuling(Context& context, const std::set<ReviewKey>& keys,
                                          const Ruling& ruling);

/// Adds the ledger's decisions to those in `file`, and returns all that it then holds.
Result<std::vector<Decision>> ExportDecisions(Context& context, const Path& file);

Json ToJson(const ReviewKey& key);
Json ToJson(const Decision& decision);

}  // namespace tidegate
