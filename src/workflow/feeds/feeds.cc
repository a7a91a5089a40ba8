#include "workflow/feeds/feeds.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/digest.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "gate/feeds/feed_reader.h"
#include "gate/feeds/osv_record.h"
#include "store/home_folder.h"

namespace tidegate {
namespace {

constexpr std::size_t kMaxDerivedNameBytes = 48;
/// Past this many requests for single records, the whole zip arrives sooner.
constexpr std::size_t kMostChangedRecords = 5000;

/// Writers take turns, so one name serves them all, and a killed import leaves at most one file.
Path DraftPath(const Context& context) {
  return context.store.staging() / "feed.draft";
}

Result<UniqueFd> LockForWriting(const Context& context) {
  TRY(MakeDirectories(context.store.feeds()));
  return LockPath(context.store.feeds(), LockMode::kExclusive);
}

Result<FeedStatus> StatusIfIntact(const Context& context, const std::string& name) {
  const FeedFile file = TRY(FeedFile::Open(context.store.feeds(), name));
  TRY(file.CheckIntact());
  return file.status();
}

/// OSV calls the zip of every ecosystem "all.zip", so a file's name alone must not replace a feed.
std::string NameFor(const Context& context, const FeedSource& source) {
  for (const FeedSource& configured : context.policy.feeds.sources) {
    if (configured.url == source.url) return configured.name;
  }
  std::string stem = Path(source.Redacted()).stem().string().substr(0, kMaxDerivedNameBytes);
  for (char& c : stem) c = IsAlphanumeric(c) ? c : '-';
  stem = ToLower(Join(Words(stem, "-"), "-"));
  if (stem.empty()) stem = "feed";
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? stem : fmt::format("{}-{}", stem, number);
    if (context.policy.feeds.SourceNamed(name) != nullptr) continue;
    if (!Exists(FeedPath(context.store.feeds(), name))) return name;
    const Result<FeedFile> stored = FeedFile::Open(context.store.feeds(), name);
    if (stored && stored->status().source == source.Redacted()) return name;
  }
}

/// The same bytes read under other settings make another feed.
std::string EtagScopeOf(const FeedSource& source) {
  return Digest::Of(fmt::format("{} {} {} {}", source.url,
                                source.format ? NameOf(*source.format) : "",
                                source.ecosystem ? NameOf(*source.ecosystem) : "", source.top))
      .Hex();
}

struct Download {
  /// Not open if the stored copy is current.
  UniqueFd file;
  std::string etag;
};

Result<Download> Fetch(Context& context, const FeedSource& source, std::string etag) {
  context.progress.Note("Fetching " + source.Redacted());
  const Upstream upstream{.url = TRY(Url::Parse(source.url))};
  UniqueFd file;
  const auto open_sink = [&]() -> Result<Sink> {
    file = TRY(CreateScratchFile(context.store.staging()));
    return Sink([&file](std::string_view piece) { return WriteAll(file.get(), piece); });
  };
  const HttpRequest request{
      .url = upstream.url, .max_bytes = kMaxFeedBytes, .etag = etag, .open_sink = open_sink};
  HttpResponse response = TRY(context.http.Get(upstream, request).As(Code::kUnavailable));
  if (response.IsUnchanged()) return Download{.etag = std::move(etag)};
  return Download{std::move(file), std::move(response.etag)};
}

Result<FeedFormat> ReadLocal(const FeedSource& source, FeedDraft& draft) {
  std::error_code ignored;
  if (std::filesystem::is_directory(source.url, ignored)) {
    return ReadFeedFolder(source.url, source, draft).While(source.url);
  }
  const UniqueFd file = TRY(OpenFile(source.url).As(Code::kBadInput));
  return ReadFeedFile(file.get(), source, draft).While(source.url);
}

/// The date is kept inside the file, where copying a home cannot freshen it as it would an mtime.
Result<FeedUpdate> Renew(const Context& context, FeedStatus status) {
  FeedDraft draft =
      TRY(FeedDraft::CopyOf(FeedPath(context.store.feeds(), status.name), DraftPath(context)));
  status.updated_at = Now();
  TRY(draft.Commit(status, context.store.feeds()));
  return FeedUpdate{.status = std::move(status), .has_changed = false};
}

/// A file beside a public feed's zip.
Result<std::string> FetchSibling(Context& context, const FeedSource& source,
                                 const std::string& name, std::uint64_t max_bytes) {
  const Upstream upstream{.url = TRY(Url::Parse(source.url))};
  const Url url = TRY(upstream.url.Resolve("./" + name));
  return TRY(context.http.Get(upstream, {.url = url, .max_bytes = max_bytes, .accept = "*/*"}))
      .body;
}

Status AddRecords(Context& context, const FeedSource& source, const std::vector<std::string>& ids,
                  FeedDraft& draft) {
  std::mutex mutex;
  Status added = Ok{};
  std::atomic<bool> has_failed = false;
  StepCounter counter(context.progress, "Refreshing the feed " + source.name, ids.size());
  ParallelFetch(ids.size(), kFetchThreads, [&](std::size_t i) {
    counter.Tick();
    if (has_failed) return;
    const std::string name = ids[i] + ".json";
    const Result<std::string> record = FetchSibling(context, source, name, kMaxRecordBytes);
    const std::scoped_lock lock(mutex);
    if (added) added = record ? ReadRecordFile(name, *record, source, draft) : record.error();
    has_failed = !added;
  });
  return added;
}

/// Fetches only the records in which OSV's list of changes differs from the stored feed.
Result<FeedUpdate> ApplyChanges(Context& context, const FeedSource& source) {
  const FeedFile stored = TRY(FeedFile::Open(context.store.feeds(), source.name));
  RecordDates dates = TRY(stored.DatesOfRecords());
  const std::string list = TRY(FetchSibling(context, source, "modified_id.csv", kMaxFeedBytes));
  const FeedChanges changes = TRY(FindChanges(list, std::move(dates)).While("modified_id.csv"));
  const std::size_t count = changes.modified.size() + changes.removed.size();
  if (count > kMostChangedRecords) return Error(Code::kUnavailable, "{} records differ", count);
  FeedStatus status = stored.status();
  status.source = source.Redacted();
  if (count == 0) return Renew(context, status);

  FeedDraft draft =
      TRY(FeedDraft::CopyOf(FeedPath(context.store.feeds(), source.name), DraftPath(context)));
  TRY(draft.RemoveRecords(changes.removed));
  // A new revision may name fewer packages than the one before.
  TRY(draft.RemoveRecords(changes.modified));
  TRY(AddRecords(context, source, changes.modified, draft));
  status.entries = TRY(draft.CountEntries());
  status.updated_at = Now();
  status.etag.clear();
  TRY(draft.Commit(status, context.store.feeds()));
  return FeedUpdate{.status = std::move(status), .skipped = draft.skipped()};
}

Status CheckUsable(const FeedStatus& status, const FeedSource& source,
                   const Result<FeedStatus>& former) {
  if (status.entries == 0) {
    std::vector<std::string> names;
    for (const Ecosystem ecosystem : SpecEcosystems()) {
      if (!source.ecosystem || source.ecosystem == ecosystem) names.emplace_back(NameOf(ecosystem));
    }
    return Error(Code::kBadInput, "{} has no entry for {}", status.source, JoinWithOr(names));
  }
  // An error document such as {"status": 503} has the shape of download counts.
  if (former && !source.format && former->format != status.format) {
    return Error(Code::kBadInput, "the feed's format is {}, but that of {} is {}",
                 NameOf(former->format), status.source, NameOf(status.format))
        .Hint("if that is intended, state the new format, or choose another name");
  }
  return Ok{};
}

Result<FeedUpdate> Replace(Context& context, const FeedSource& source) {
  const Result<FeedStatus> former = StatusIfIntact(context, source.name);
  if (former && source.is_public) {
    Result<FeedUpdate> update = ApplyChanges(context, source);
    if (update) return update;
    context.progress.Note(fmt::format("The feed '{}' cannot be refreshed in part: {}", source.name,
                                      update.error().message()));
  }
  FeedStatus status{
      .name = source.name, .source = source.Redacted(), .etag_scope = EtagScopeOf(source)};
  Download download;
  if (source.IsRemote()) {
    const bool is_same_source = former && former->etag_scope == status.etag_scope;
    download = TRY(Fetch(context, source, is_same_source ? former->etag : ""));
    if (!download.file) return Renew(context, *former);
    status.etag = download.etag;
  }
  FeedDraft draft = TRY(FeedDraft::Create(DraftPath(context)));
  status.format =
      TRY(download.file ? ReadFeedFile(download.file.get(), source, draft).While(status.source)
                        : ReadLocal(source, draft));
  status.entries = TRY(draft.CountEntries());
  status.updated_at = Now();
  TRY(CheckUsable(status, source, former));
  TRY(draft.Commit(status, context.store.feeds()));
  return FeedUpdate{.status = std::move(status), .skipped = draft.skipped()};
}

Error LostFeed(const std::string& name) {
  return Error(Code::kUnavailable, "the stored feed '{}' has gone", name)
      .Hint(
          fmt::format("run `tidegate feeds update {0}`, or import it again with --name {0}. If it "
                      "is not wanted, the operator runs `tidegate feeds rm {0}`",
                      name));
}

}  // namespace

Result<std::vector<std::string>> RememberedFeeds(const Store& store) {
  return LastSeen(store.home()).NamesIn("feeds");
}

Status RememberFeed(const Store& store, const std::string& name) {
  if (Exists(RememberedFeedsFolder(store) / name)) return Ok{};
  return LastSeen(store.home()).Save("feeds/" + name);
}

Status ForgetFeed(const Store& store, const std::string& name) {
  return LastSeen(store.home()).Forget("feeds/" + name);
}

Path RememberedFeedsFolder(const Store& store) {
  return LastSeen(store.home()).PathOf("feeds");
}

Status CheckFeedIsKept(const Store& store, const std::string& name) {
  if (Exists(RememberedFeedsFolder(store) / name) && !Exists(FeedPath(store.feeds(), name)))
    return LostFeed(name);
  return Ok{};
}

Result<Feeds> OpenKeptFeeds(const Store& store, const FeedSettings& settings) {
  // Listed first, so that a feed which is being removed is not remembered anew.
  const std::vector<std::string> remembered = TRY(RememberedFeeds(store));
  Feeds feeds = TRY(Feeds::Open(store.feeds(), settings));
  for (const std::string& name : remembered) {
    const FeedSource* source = settings.SourceNamed(name);
    if (source != nullptr && source->is_public) continue;
    if (std::ranges::count(feeds.status(), name, &FeedStatus::name) == 0) return LostFeed(name);
  }
  for (const FeedStatus& feed : feeds.status()) {
    if (std::ranges::count(remembered, feed.name) == 0)
      std::ignore = RememberFeed(store, feed.name);
  }
  return feeds;
}

Result<FeedUpdate> ImportFeed(Context& context, FeedSource source) {
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  const UniqueFd lock = TRY(LockForWriting(context));
  if (source.name.empty()) source.name = NameFor(context, source);
  TRY(CheckFeedName(source.name));
  const bool is_stored = Exists(FeedPath(context.store.feeds(), source.name));
  FeedUpdate update =
      TRY(Replace(context, source)
              .Hint("check the source, then try again")
              .While(fmt::format("the feed '{}' {}", source.name,
                                 is_stored ? "stays as it was" : "was not imported")));
  TRY(RememberFeed(context.store, source.name));
  return update;
}

Result<std::vector<FeedOverview>> ListFeeds(const Context& context) {
  std::map<std::string, FeedOverview> by_name;
  for (const FeedSource& source : context.policy.feeds.sources) {
    by_name[source.name].configured = &source;
  }
  for (const std::string& name : TRY(ListFeedNames(context.store.feeds()))) {
    if (Result<FeedStatus> status = StatusIfIntact(context, name)) {
      by_name[name].status = *std::move(status);
    } else {
      by_name[name].damage = std::move(status).error();
    }
  }
  for (const std::string& name : TRY(RememberedFeeds(context.store))) {
    if (Status kept = CheckFeedIsKept(context.store, name); !kept)
      by_name[name].damage = std::move(kept).error();
  }
  std::vector<FeedOverview> feeds;
  for (auto& [name, feed] : by_name) {
    feed.name = name;
    feeds.push_back(std::move(feed));
  }
  return feeds;
}

Status RemoveFeed(const Context& context, const std::string& name) {
  TRY(CheckFeedName(name));
  const UniqueFd lock = TRY(LockForWriting(context));
  const Path path = FeedPath(context.store.feeds(), name);
  const bool is_lost = !CheckFeedIsKept(context.store, name);
  if (is_lost || unlink(path.c_str()) == 0) return ForgetFeed(context.store, name);
  if (errno != ENOENT) return Error::FromErrno("remove " + path.string());
  return Error(Code::kBadInput, "no stored feed is named '{}'", name)
      .Hint("`tidegate feeds status` lists them");
}

}  // namespace tidegate
