#include "workflow/home/losses.h"

#include <algorithm>

#include "core/digest.h"
#include "core/process.h"
#include "core/text.h"
#include "store/home_folder.h"
#include "store/ledger.h"
#include "store/postgres_connection.h"
#include "workflow/context_parts.h"
#include "workflow/fleet/membership.h"
#include "workflow/home/policy_reading.h"
#include "workflow/record.h"

namespace tidegate {
namespace {

constexpr std::string_view kFleetEntry = "fleet";
constexpr std::string_view kAgentsEntry = "agents";

Error LostFeed(const std::string& name) {
  return Error(Code::kUnavailable, "the stored feed '{}' has gone", name)
      .Hint(
          fmt::format("run `tidegate feeds update {0}`, or import it again with --name {0}. If it "
                      "is not wanted, the operator runs `tidegate feeds rm {0}`",
                      name));
}

/// A home that has gone cannot say so itself, so the account notes which homes its agents use.
std::optional<Path> AccountsNoteOn(const Path& home) {
  const std::string name = Digest::Of((absolute(home) / "").lexically_normal().string()).Hex();
  if (const auto state = GetEnv("XDG_STATE_HOME"); state && state->starts_with('/'))
    return Path(*state) / "tidegate" / name;
  if (const auto user_home = GetEnv("HOME"))
    return Path(*user_home) / ".local/state/tidegate" / name;
  return std::nullopt;
}

bool HasReplacedAgentsHome(const Path& home) {
  const std::optional<Path> note = AccountsNoteOn(home);
  return note && Exists(*note) && !Exists(LastSeen(home).PathOf(kAgentsEntry));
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

Status CheckStillInFleet(const Store& store) {
  const LastSeen last_seen(store.home());
  const bool was_in_fleet = Exists(last_seen.PathOf(kFleetEntry));
  if (store.ledger().IsShared()) {
    if (!was_in_fleet) std::ignore = last_seen.Save(kFleetEntry);
    return Ok{};
  }
  if (!was_in_fleet) return Ok{};
  return Error(Code::kUnavailable,
               "this home was in a fleet and now has no database URL; its own ledger lacks the "
               "fleet's rejections and revocations")
      .Hint(fmt::format("put the URL back in ${} or in {}. To leave the fleet, the operator runs "
                        "`tidegate confirm`",
                        postgres::kUrlVariable, (store.home() / postgres::kUrlFile).string()));
}

Status CheckAgentsHome(const ContextOptions& options) {
  const Path home = TRY(HomeFor(options));
  const bool is_named = !options.home.empty() || GetEnv("TIDEGATE_HOME");
  if ((is_named && !IsHome(home)) || HasReplacedAgentsHome(home)) {
    return Error(
               Code::kUnavailable,
               "the home in {} has gone or was never made, so its policy and decisions are unknown",
               home.string())
        .Hint(
            "the operator puts it back or runs `tidegate restore DIR`, or else starts afresh with "
            "`tidegate confirm`; each with that folder as --home");
  }
  const std::optional<Path> note = AccountsNoteOn(home);
  const LastSeen last_seen(home);
  if (!note || Exists(*note)) return Ok{};
  // The home's entry comes first, or a kill between the two would read as a loss. An account that
  // cannot write its note does without.
  if (MakePrivateFolder(home) && last_seen.Save(kAgentsEntry) &&
      MakePrivateFolder(note->parent_path())) {
    std::ignore = ReplaceFile(*note, absolute(home).string() + "\n");
  }
  return Ok{};
}

Status TakeAsAgentsHome(const Path& home) {
  return HasReplacedAgentsHome(home) ? LastSeen(home).Save(kAgentsEntry) : Ok{};
}

Result<std::vector<std::string>> ConfirmLosses(const ContextOptions& options, Progress& progress) {
  const Path home = TRY(HomeFor(options));
  std::vector<std::string> losses;
  PolicyReading reading(options, home);
  Policy policy = TRY(reading.TakeDespite(losses));
  if (HasReplacedAgentsHome(home) || !IsHome(home))
    losses.push_back(home.string() + " is a new home");
  const bool has_url = TRY(postgres::DatabaseUrl::Find(home)).has_value();
  if (!has_url && !Exists(home / "oci-layout") && !CheckLedgerIsKept(home)) {
    const UniqueFd no_servers = TRY(fleet::LockOutServers(home));
    TRY(ReplaceLostLedger(home, SetAsideFolder(home)));
    losses.emplace_back("the ledger was lost, and an empty one replaces it");
  }

  Context context(TRY(Store::Open(home)), std::move(policy), {.now = Now()}, progress);
  TRY(fleet::JoinIfShared(context));
  const bool has_left_fleet = !CheckStillInFleet(context.store);
  if (has_left_fleet) losses.emplace_back("this home has left its fleet");
  std::vector<std::string> lost_feeds = TRY(RememberedFeeds(context.store));
  std::erase_if(lost_feeds, [&](const std::string& name) {
    return static_cast<bool>(CheckFeedIsKept(context.store, name));
  });
  for (const std::string& name : lost_feeds) losses.push_back(LostFeed(name).message());

  // Nothing weaker comes into force before it is on the record.
  if (!losses.empty()) {
    TRY(context.store.ledger().Transaction(Durability::kDurable, [&] {
      return LogEvent(context, "confirmation", Json::Object({{"losses", losses}}));
    }));
  }
  TRY(reading.Remember());
  TRY(TakeAsAgentsHome(home));
  if (has_left_fleet) TRY(LastSeen(home).Forget(kFleetEntry));
  for (const std::string& name : lost_feeds) TRY(ForgetFeed(context.store, name));
  return losses;
}

Path SetAsideFolder(const Path& home) {
  for (int number = 1;; ++number) {
    Path folder = home / "set-aside" / std::to_string(number);
    if (!Exists(folder)) return folder;
  }
}

}  // namespace tidegate
