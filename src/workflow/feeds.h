#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/feeds/feed_draft.h"
#include "workflow/context.h"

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
Result<std::vector<FeedOverview>> SurveyFeeds(const Context& context);

Status RemoveFeed(const Context& context, const std::string& name);

}  // namespace tidegate
