#include "gate/feeds/feeds.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <unordered_set>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr const char* kUpdateHint = "run `tidegate feeds update`";

Result<bool> IsWithdrawn(const DatedAdvisory& revision, const std::vector<const FeedFile*>& files) {
  for (const FeedFile* file : files) {
    const std::optional<Timestamp> withdrawn_at = TRY(file->WithdrawalOf(revision.advisory.id));
    if (withdrawn_at && *withdrawn_at >= revision.modified_at) return true;
  }
  return false;
}

}  // namespace

/// OSV's feed of one ecosystem. It is refreshed and opened only when a package of that ecosystem is
/// first judged, so a project never waits for another ecosystem's. Threads may share it.
class PublicFeed {
 public:
  struct Opened {
    std::optional<FeedFile> file;
    /// Why its ecosystem's packages cannot be checked.
    std::optional<Error> trouble;
    /// What a report must say if this home has never had it.
    std::string gap;
  };

  PublicFeed(Path folder, FeedSource source, FeedSettings settings)
      : folder_(std::move(folder)), source_(std::move(source)), settings_(std::move(settings)) {}

  const Opened& Use(const FeedRefresher& refresh);
  /// Null before Use().
  const Opened* IfUsed() const { return is_opened_ ? &opened_ : nullptr; }

 private:
  Status Open(const FeedRefresher& refresh);

  Path folder_;
  FeedSource source_;
  FeedSettings settings_;
  std::once_flag once_;
  std::atomic<bool> is_opened_ = false;
  Opened opened_;
};

const PublicFeed::Opened& PublicFeed::Use(const FeedRefresher& refresh) {
  std::call_once(once_, [&] {
    if (const Status usable = Open(refresh); !usable) opened_.trouble = usable.error();
    is_opened_ = true;
  });
  return opened_;
}

Status PublicFeed::Open(const FeedRefresher& refresh) {
  const std::string failure = refresh ? TRY(refresh(source_)) : "";
  const std::string because = failure.empty() ? "" : " (" + failure + ")";
  if (!Exists(FeedPath(folder_, source_.name))) {
    opened_.gap = fmt::format(
        "Not checked against OSV's malware reports and advisories for {}: the feed '{}' has never "
        "been fetched{}",
        NameOf(source_.ecosystem.value()), source_.name, because);
    return Ok{};
  }
  const FeedFile& file = opened_.file.emplace(TRY(FeedFile::Open(folder_, source_.name)));
  const Status fresh = CheckAge(file.status(), settings_, Now());
  if (fresh) return Ok{};
  return Error(Code::kUnavailable, "{}; it could not be refreshed{}", fresh.error().message(),
               because)
      .Hint("run `tidegate feeds update` once this machine can reach it");
}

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

Result<Feeds> Feeds::Open(const Path& folder, const FeedSettings& settings) {
  Feeds feeds;
  std::vector<std::string> names = TRY(ListFeedNames(folder));
  for (const FeedSource& source : settings.sources) {
    if (!source.is_public) continue;
    feeds.public_[source.ecosystem.value()] =
        std::make_shared<PublicFeed>(folder, source, settings);
    std::erase(names, source.name);
  }
  for (const std::string& name : names) {
    FeedFile file = TRY(FeedFile::Open(folder, name));
    const auto position =
        std::ranges::upper_bound(feeds.files_, file.status().updated_at, {},
                                 [](const FeedFile& other) { return other.status().updated_at; });
    feeds.files_.insert(position, std::move(file));
  }
  return feeds;
}

std::vector<FeedStatus> Feeds::status() const {
  std::vector<FeedStatus> all;
  all.reserve(files_.size() + public_.size());
  for (const FeedFile& file : files_) all.push_back(file.status());
  for (const auto& [ecosystem, feed] : public_) {
    const PublicFeed::Opened* opened = feed->IfUsed();
    if (opened != nullptr && opened->file) all.push_back(opened->file->status());
  }
  std::ranges::sort(all, {}, &FeedStatus::name);
  return all;
}

Status Feeds::CheckPublic(Ecosystem ecosystem) const {
  if (!public_.contains(ecosystem)) return Ok{};
  const std::optional<Error>& trouble = public_.at(ecosystem)->Use(refresh_).trouble;
  return trouble ? Status(*trouble) : Ok{};
}

std::vector<std::string> Feeds::Gaps() const {
  std::vector<std::string> gaps;
  for (const auto& [ecosystem, feed] : public_) {
    const PublicFeed::Opened* opened = feed->IfUsed();
    if (opened != nullptr && !opened->gap.empty()) gaps.push_back(opened->gap);
  }
  return gaps;
}

std::vector<const FeedFile*> Feeds::FilesFor(Ecosystem ecosystem) const {
  std::vector<const FeedFile*> files;
  files.reserve(files_.size() + 1);
  for (const FeedFile& file : files_) files.push_back(&file);
  if (public_.contains(ecosystem)) {
    const std::optional<FeedFile>& file = public_.at(ecosystem)->Use(refresh_).file;
    if (file) files.push_back(&*file);
  }
  return files;
}

Status Feeds::CheckFresh(const FeedSettings& settings, Timestamp now) const {
  std::vector<std::string> problems;
  const std::vector<FeedStatus> stored = status();
  for (const FeedSource& source : settings.sources) {
    if (source.is_public) continue;
    const auto feed = std::ranges::find(stored, source.name, &FeedStatus::name);
    const Status fresh =
        feed == stored.end() ? NeverFetched(source.name) : CheckAge(*feed, settings, now);
    if (!fresh) problems.push_back(fresh.error().message());
  }
  if (problems.empty()) return Ok{};
  return Error(Code::kUnavailable, "{}", Join(problems, "; ")).Hint(kUpdateHint);
}

Result<std::vector<Advisory>> Feeds::AdvisoriesFor(const PackageId& package) const {
  std::map<std::string, DatedAdvisory> latest;
  const std::vector<const FeedFile*> files = FilesFor(package.ecosystem());
  for (const FeedFile* file : files) {
    for (DatedAdvisory& revision : TRY(file->AdvisoriesFor(package))) {
      const std::string id = revision.advisory.id;
      if (!latest.contains(id) || revision.modified_at >= latest.at(id).modified_at)
        latest.insert_or_assign(id, std::move(revision));
    }
  }
  std::vector<Advisory> advisories;
  for (auto& [id, revision] : latest) {
    if (!TRY(IsWithdrawn(revision, files))) advisories.push_back(std::move(revision.advisory));
  }
  return advisories;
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
