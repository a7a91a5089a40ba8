#include "workflow/home/home.h"

#include "core/digest.h"
#include "core/process.h"
#include "core/text.h"
#include "pipeline/record.h"
#include "store/home_folder.h"
#include "store/ledger.h"
#include "store/postgres_connection.h"
#include "workflow/feeds/feeds.h"
#include "workflow/home/fleet.h"
#include "workflow/home/policy_reading.h"

namespace tidegate {
namespace {

constexpr std::string_view kAgentsEntry = "agents";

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

Result<Path> HomeFor(const ContextOptions& options) {
  return options.home.empty() ? DefaultHome() : options.home;
}

Result<std::unique_ptr<Context>> OpenContextUnder(Policy policy, const Path& home,
                                                  Progress& progress) {
  Store store = TRY(Store::Open(home));
  GateKnowledge knowledge{.feeds = OpenKeptFeeds(store, policy.feeds), .now = Now()};
  knowledge.decisions = TRY(store.reviews().Decisions());
  auto context = std::make_unique<Context>(std::move(store), std::move(policy),
                                           std::move(knowledge), progress);
  context->refresh_feed = ForegroundRefresher(*context);
  TRY(fleet::JoinIfShared(*context));
  TRY(fleet::CheckStillInFleet(context->store));
  return context;
}

Result<std::unique_ptr<Context>> OpenContext(const ContextOptions& options, Progress& progress) {
  const Path home = TRY(HomeFor(options));
  PolicyReading reading(options, home);
  std::unique_ptr<Context> context = TRY(OpenContextUnder(TRY(reading.Take()), home, progress));
  // On a full disk the next command tries again, and this one may be `image gc`.
  std::ignore = reading.Remember();
  return context;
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
  const bool has_left_fleet = !fleet::CheckStillInFleet(context.store);
  if (has_left_fleet) losses.emplace_back("this home has left its fleet");
  std::vector<std::string> lost_feeds;
  for (const std::string& name : TRY(RememberedFeeds(context.store))) {
    if (const Status kept = CheckFeedIsKept(context.store, name); !kept) {
      lost_feeds.push_back(name);
      losses.push_back(kept.error().message());
    }
  }

  // Nothing weaker comes into force before it is on the record.
  if (!losses.empty()) {
    TRY(context.store.ledger().Transaction(Durability::kDurable, [&] {
      return LogEvent(context, "confirmation", Json::Object({{"losses", losses}}));
    }));
  }
  TRY(reading.Remember());
  TRY(TakeAsAgentsHome(home));
  if (has_left_fleet) TRY(fleet::LeaveFleet(home));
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
