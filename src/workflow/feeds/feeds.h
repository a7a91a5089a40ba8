#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "gate/feeds/feed_file.h"
#include "pipeline/context.h"
#include "sandbox/host_checks.h"

namespace tidegate {

struct FeedUpdate {
  FeedStatus status;
  /// False if the server said that the stored copy is current.
  bool has_changed = true;
  SkippedEntries skipped;
};

/// Reads a source and puts it in force, in place of the feed of its name. On any failure the former
/// feed stays as it was. Bad content is Code::kBadInput, and a failed download Code::kUnavailable.
///
/// A source with no name takes one from its location, and replaces only a feed from that location.
Result<FeedUpdate> ImportFeed(Context& context, FeedSource source);

/// A feed that is stored, configured, or both.
struct FeedOverview {
  std::string name;
  const FeedSource* configured = nullptr;
  /// Neither is set if it was never fetched.
  std::optional<FeedStatus> status;
  std::optional<Error> damage;
};

/// Sorted by name. Reads each stored feed whole, to find damage.
Result<std::vector<FeedOverview>> ListFeeds(const Context& context);

Status RemoveFeed(const Context& context, const std::string& name);

// A home remembers the names of its feeds, so that it notices when one is lost.

/// The stored feeds, unless one has gone other than by `feeds rm`. A public one is checked when it
/// is first asked, since it may be fetched again.
Result<Feeds> OpenKeptFeeds(const Store& store, const FeedSettings& settings);
/// Fails if that feed was stored and has gone.
Status CheckFeedIsKept(const Store& store, const std::string& name);
Result<std::vector<std::string>> RememberedFeeds(const Store& store);
Status RememberFeed(const Store& store, const std::string& name);
Status ForgetFeed(const Store& store, const std::string& name);
/// Changes with RememberFeed() and ForgetFeed().
Path RememberedFeedsFolder(const Store& store);

// When OSV's public feeds are fetched. A failure is remembered.

/// ImportFeed(), whatever the feed's age. For a public one it spends no retries on a host that does
/// not answer, and remembers a failure, so that the next commands do not wait for the same one.
Result<FeedUpdate> UpdateFeed(Context& context, const FeedSource& source);

/// For `doctor`, which starts no first download.
HostCheck DiagnosePublicFeed(const Context& context, const Feeds& feeds, const FeedSource& source);

/// Updates the feed if it is missing, damaged or some hours old.
Result<std::string> RefreshIfDue(Context& context, const FeedSource& source);

/// The usual one: RefreshIfDue(), after which a feed that the home once had must be there.
FeedRefresher ForegroundRefresher(Context& context);
/// The same, for a process that must answer by `deadline`, and may be gone before a download ends.
/// The update runs in a process that outlives this one, and is waited for only if the stored feed
/// will not do. `policy_file` is the one that `context` was opened with, if any.
FeedRefresher BackgroundRefresher(const Context& context, const Path& policy_file,
                                  std::chrono::steady_clock::time_point deadline);

}  // namespace tidegate
