#include "gate/feeds/feeds.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr const char* kUpdateHint = "run `tidegate feeds update`";

}  // namespace

Status CheckAge(const FeedStatus& feed, const FeedSettings& settings, Timestamp now) {
  // A date far ahead was written under a wrong clock, and says nothing about the feed's age.
  if (feed.updated_at >= now - settings.max_age_days * kSecondsPerDay &&
      feed.updated_at <= now + kSecondsPerDay) {
    return Ok{};
  }
  return Error(Code::kUnavailable,
               "the feed '{}' dates from {}, and the policy allows an age of {}", feed.name,
               FormatTimestamp(feed.updated_at), Count(settings.max_age_days, "day"))
      .Hint(kUpdateHint);
}

Error NeverFetched(std::string_view name) {
  return Error(Code::kUnavailable, "the feed '{}' has never been fetched", name).Hint(kUpdateHint);
}

Result<Feeds> Feeds::Open(const Path& folder) {
  Feeds feeds;
  for (const std::string& name : TRY(ListFeedNames(folder))) {
    FeedFile file = TRY(FeedFile::Open(folder, name));
    feeds.status_.push_back(file.status());
    const auto position =
        std::ranges::upper_bound(feeds.files_, file.status().updated_at, {},
                                 [](const FeedFile& other) { return other.status().updated_at; });
    feeds.files_.insert(position, std::move(file));
  }
  std::ranges::sort(feeds.status_, {}, &FeedStatus::name);
  return feeds;
}

Status Feeds::CheckFresh(const FeedSettings& settings, Timestamp now) const {
  std::vector<std::string> problems;
  for (const FeedSource& source : settings.sources) {
    const auto feed = std::ranges::find(status_, source.name, &FeedStatus::name);
    const Status fresh =
        feed == status_.end() ? NeverFetched(source.name) : CheckAge(*feed, settings, now);
    if (!fresh) problems.push_back(fresh.error().message());
  }
  if (problems.empty()) return Ok{};
  return Error(Code::kUnavailable, "{}", Join(problems, "; ")).Hint(kUpdateHint);
}

Result<std::vector<Advisory>> Feeds::AdvisoriesFor(const PackageId& package) const {
  std::map<std::string, DatedAdvisory> latest;
  for (const FeedFile& file : files_) {
    for (DatedAdvisory& revision : TRY(file.AdvisoriesFor(package))) {
      const auto [known, is_new] = latest.try_emplace(revision.advisory.id);
      if (is_new || revision.modified_at >= known->second.modified_at) {
        known->second = std::move(revision);
      }
    }
  }
  std::vector<Advisory> advisories;
  for (auto& [id, revision] : latest) {
    if (!TRY(IsWithdrawn(revision))) advisories.push_back(std::move(revision.advisory));
  }
  return advisories;
}

Result<bool> Feeds::IsWithdrawn(const DatedAdvisory& revision) const {
  for (const FeedFile& file : files_) {
    const std::optional<Timestamp> withdrawn_at = TRY(file.WithdrawalOf(revision.advisory.id));
    if (withdrawn_at && *withdrawn_at >= revision.modified_at) return true;
  }
  return false;
}

Result<std::vector<ListedName>> Feeds::ListingsOf(const PackageId& package) const {
  std::vector<ListedName> listings;
  for (const FeedFile& file : files_) {
    if (auto listing = TRY(file.ListingOf(package))) listings.push_back(*std::move(listing));
  }
  return listings;
}

Result<std::vector<std::string>> Feeds::PopularNames(Ecosystem ecosystem) const {
  std::vector<std::vector<std::string>> lists;
  std::size_t longest = 0;
  for (const FeedFile& file : files_) {
    std::vector<std::string> list = TRY(file.PopularNames(ecosystem));
    longest = std::max(longest, list.size());
    if (!list.empty()) lists.push_back(std::move(list));
  }
  if (lists.size() == 1) return std::move(lists.front());

  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (std::size_t rank = 0; rank < longest; ++rank) {
    for (const std::vector<std::string>& list : lists) {
      if (rank < list.size() && seen.insert(list[rank]).second) names.push_back(list[rank]);
    }
  }
  return names;
}

}  // namespace tidegate
