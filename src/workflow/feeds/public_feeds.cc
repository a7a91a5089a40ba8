#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/process.h"
#include "workflow/feeds/feeds.h"

namespace tidegate {
namespace {

constexpr std::int64_t kRefreshAfterSeconds = 6 * kSecondsPerHour;
constexpr std::int64_t kProbeSeconds = 3;

enum class Need : std::uint8_t {
  kNone,
  /// The stored feed will do if the update fails.
  kRefresh,
  kFirstFetch,
  /// The stored feed is stale, damaged or lost, and blocks.
  kReplacement,
};

/// Holds why the last attempt failed, or nothing, and dates from it. It is rewritten in place,
/// since a new name in the folder tells servers and builds that a feed has changed.
Path AttemptPath(const Context& context, const FeedSource& source) {
  return context.store.feeds() / (source.name + ".attempt");
}

Result<UniqueFd> OpenAttempt(const Context& context, const FeedSource& source, int flags) {
  TRY(MakeDirectories(context.store.feeds()));
  const Path path = AttemptPath(context, source);
  UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600));
  if (!file) return Error::FromErrno("open " + path.string());
  return file;
}

std::string LastFailure(const Context& context, const FeedSource& source) {
  constexpr std::uint64_t kMaxBytes = 64 << 10;
  if (context.http.offline()) return "tidegate is offline";
  const Result<std::string> text = ReadFile(AttemptPath(context, source), kMaxBytes);
  return text ? *text : "";
}

Need NeedByAge(const Context& context, const FeedSource& source) {
  if (!CheckFeedIsKept(context.store, source.name)) return Need::kReplacement;
  if (!Exists(FeedPath(context.store.feeds(), source.name))) return Need::kFirstFetch;
  const Result<FeedFile> file = FeedFile::Open(context.store.feeds(), source.name);
  if (!file || !CheckAge(file->status(), context.policy.feeds, Now())) return Need::kReplacement;
  return Now() - file->status().updated_at < kRefreshAfterSeconds ? Need::kNone : Need::kRefresh;
}

Need NeedOf(const Context& context, const FeedSource& source) {
  if (context.http.offline()) return Need::kNone;
  const Need need = NeedByAge(context, source);
  // A laptop that woke before its network did must not stay blocked for an hour.
  const std::int64_t pause_seconds = need == Need::kReplacement ? 30 : kSecondsPerHour;
  struct stat attempt{};
  const bool has_just_failed = stat(AttemptPath(context, source).c_str(), &attempt) == 0 &&
                               attempt.st_size > 0 &&
                               std::abs(Now() - attempt.st_mtime) < pause_seconds;
  return has_just_failed ? Need::kNone : need;
}

/// A firewall that drops packets would otherwise cost the whole timeout for each retry.
Status Probe(const Context& context, const FeedSource& source, std::int64_t timeout_seconds) {
  NetworkSettings network = context.policy.network;
  network.timeout_seconds = std::min(network.timeout_seconds, timeout_seconds);
  network.retries = 0;
  const Url url = TRY(Url::Parse(source.url));
  TRY(HttpClient(network).Get({.url = url}, {.url = url, .method = "HEAD"}).As(Code::kUnavailable));
  return Ok{};
}

Result<FeedUpdate> Attempt(Context& context, const FeedSource& source, std::int64_t probe_seconds) {
  const Status reached = Probe(context, source, probe_seconds);
  Result<FeedUpdate> update = reached ? ImportFeed(context, source) : reached.error();
  if (context.http.offline()) return update;
  // Without this record, the next command merely tries again.
  if (const Result<UniqueFd> file = OpenAttempt(context, source, O_TRUNC); file && !update)
    std::ignore = WriteAll(file->get(), update.error().message());
  return update;
}

Result<std::string> RefreshInBackground(const Context& context, const FeedSource& source,
                                        const Path& policy_file,
                                        std::chrono::steady_clock::time_point deadline) {
  const Need need = NeedOf(context, source);
  if (need == Need::kNone) return LastFailure(context, source);

  // Ending setsid leaves the update running, in a session of its own.
  Command command{"/usr/bin/setsid", {"--fork"}, CurrentEnvironment(), "."};
  std::vector<std::string>& words = command.arguments;
  if (need != Need::kRefresh) words.emplace_back("--wait");
  words.insert(words.end(), {std::filesystem::read_symlink("/proc/self/exe"), "feeds", "update",
                             "--if-due", source.name, "--home", context.store.home()});
  if (!policy_file.empty()) words.insert(words.end(), {"--policy", policy_file});
  const UniqueFd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  ChildProcess child = TRY(ChildProcess::Start(command, {null.get(), null.get(), null.get()}));
  const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(
      deadline - std::chrono::steady_clock::now());
  // It must at least have started the update.
  const bool has_ended = child.WaitFor(std::max<std::int64_t>(left.count(), 500)).has_value();
  if (need == Need::kRefresh || NeedOf(context, source) == Need::kNone)
    return LastFailure(context, source);
  if (has_ended) {
    return Error(Code::kUnavailable, "the update of the feed '{}' broke off", source.name)
        .Hint("run `tidegate feeds update`");
  }
  return Error(Code::kUnavailable, "the feed '{}' is still being fetched", source.name)
      .Hint("run the command again in a minute; `tidegate feeds update` waits for the feed");
}

/// To lose the file must not turn a home that had the feed into one that goes on without it.
Result<std::string> CheckedForLoss(const Store& store, const FeedSource& source,
                                   std::string failure) {
  TRY(CheckFeedIsKept(store, source.name));
  if (Exists(FeedPath(store.feeds(), source.name))) std::ignore = RememberFeed(store, source.name);
  return failure;
}

}  // namespace

Result<FeedUpdate> UpdateFeed(Context& context, const FeedSource& source) {
  if (!source.is_public) return ImportFeed(context, source);
  return Attempt(context, source, context.policy.network.timeout_seconds);
}

HostCheck DiagnosePublicFeed(const Context& context, const Feeds& feeds, const FeedSource& source) {
  const std::string name = "feed " + source.name;
  if (NeedByAge(context, source) == Need::kFirstFetch) {
    const Status reached = Probe(context, source, kProbeSeconds);
    if (reached)
      return {name, HostCheck::State::kOk, "within reach; it is fetched when first needed"};
    return {name, HostCheck::State::kDegraded,
            fmt::format("the feed '{}' has never been fetched, so its malware reports and "
                        "advisories are unknown here ({})",
                        source.name, reached.error().message()),
            "name a copy of OSV's bucket in [feeds] public_url, or do without: public = false"};
  }
  if (const Status usable = feeds.CheckPublic(source.ecosystem.value()); !usable)
    return {name, HostCheck::State::kMissing, usable.error().message(), usable.error().hint()};
  const std::string failure = LastFailure(context, source);
  if (failure.empty()) return {name, HostCheck::State::kOk, source.Redacted()};
  return {name, HostCheck::State::kDegraded,
          "not refreshed, and it blocks once it is stale: " + failure,
          "run `tidegate feeds update` once this machine can reach it"};
}

Result<std::string> RefreshIfDue(Context& context, const FeedSource& source) {
  const Need need = NeedOf(context, source);
  if (need == Need::kNone) return LastFailure(context, source);

  // Of several commands, one fetches. The others wait for it only if they have nothing to go by.
  const Result<UniqueFd> turn = OpenAttempt(context, source, 0);
  if (!turn) return turn.error().message();
  if (flock(turn->get(), LOCK_EX | LOCK_NB) != 0) {
    if (need == Need::kRefresh) return "";
    context.progress.Note(fmt::format("Waiting for the feed '{}'", source.name));
    if (TEMP_FAILURE_RETRY(flock(turn->get(), LOCK_EX)) != 0) return Error::FromErrno("lock");
  }
  if (NeedOf(context, source) == Need::kNone) return LastFailure(context, source);
  const Result<FeedUpdate> update = Attempt(context, source, kProbeSeconds);
  return update ? "" : update.error().message();
}

FeedRefresher ForegroundRefresher(Context& context) {
  return [&context](const FeedSource& source) -> Result<std::string> {
    return CheckedForLoss(context.store, source, TRY(RefreshIfDue(context, source)));
  };
}

FeedRefresher BackgroundRefresher(const Context& context, const Path& policy_file,
                                  std::chrono::steady_clock::time_point deadline) {
  return [&context, policy_file, deadline](const FeedSource& source) -> Result<std::string> {
    return CheckedForLoss(context.store, source,
                          TRY(RefreshInBackground(context, source, policy_file, deadline)));
  };
}

}  // namespace tidegate
