#include "api/service.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "api/access/tokens.h"
#include "api/batched_log.h"
#include "api/monitor.h"
#include "api/settings.h"
#include "core/text.h"
#include "pipeline/record.h"
#include "store/database.h"
#include "store/ledger.h"
#include "store/reviews.h"
#include "workflow/feeds/feeds.h"
#include "workflow/home/fleet.h"

namespace tidegate::api {
namespace {

Result<Timestamp> NextLapse(const Context& context) {
  const Timestamp now = context.now();
  Timestamp lapse = now + kSnapshotSeconds;
  for (const auto& decisions :
       {TRY(context.store.reviews().Decisions()), context.policy.decisions}) {
    for (const Decision& decision : decisions) {
      if (decision.expires_at > now) lapse = std::min(lapse, decision.expires_at);
    }
  }
  return lapse;
}

/// Zero if it is missing or empty.
ino_t InodeOfFilled(const Path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 && status.st_size > 0 ? status.st_ino : 0;
}

bool IsReviewer(const TokenTable& tokens, const std::string& name) {
  return std::ranges::any_of(tokens, [&](const auto& entry) {
    const Caller holder = entry.second.Holder();
    return holder.name == name && holder.May(Permission::kReview);
  });
}

}  // namespace

struct Service::State {
  State(Store watched, Store logged, Store for_jobs, const ContextOptions& options)
      : store(std::move(watched)),
        job_store(std::move(for_jobs)),
        feeds(store.feeds()),
        remembered_feeds(RememberedFeedsFolder(store)),
        ledger_file(LedgerPath(store.home())),
        ledger_inode(InodeOfFilled(ledger_file)),
        policy_file(store.home(), options),
        log(std::move(logged), monitor) {}

  /// Makes `snapshot` anew if what it was made from has changed. `mutex` must be held.
  Status Renew() {
    // Open connections would go on with the old file, and miss what is decided in the new one.
    if (!store.ledger().IsShared() && InodeOfFilled(ledger_file) != ledger_inode) {
      return Error(Code::kSystem, "{} has been removed, emptied or replaced", ledger_file.string())
          .Hint("stop this process, and run `tidegate doctor`");
    }
    const std::int64_t changes =
        TRY(store.ledger().Query("SELECT max(count) FROM changes")).front().Integer(0);
    std::string feeds_stamp = StampOf(feeds);
    // The removal of a feed that had gone already shows only there.
    if (lacks_feeds) feeds_stamp += StampOf(remembered_feeds);
    const bool has_new_lists = feeds_stamp != seen_feeds || policy != seen_policy;
    const bool is_revised = has_new_lists || changes != seen_changes;
    if (!is_revised && Now() < lapses_at) return Ok{};

    std::unique_ptr<Context> context = TRY(OpenContextUnder(policy->policy, store.home(), silence));
    if (context->store.ledger().IsShared() != store.ledger().IsShared()) {
      return Error(Code::kSystem, "the home's database URL has come or gone since the start")
          .Hint("restart this process");
    }
    auto tokens = std::make_shared<const TokenTable>(TRY(LoadTokens(store.ledger())));
    lapses_at = TRY(NextLapse(*context));
    const Result<Feeds>& opened = context->feeds();
    lacks_feeds = !opened;
    monitor.SetHealth("stored-feeds", opened ? Status(Ok{}) : opened.error());
    snapshot = {snapshot.generation + 1,
                std::move(context),
                policy->settings,
                std::move(tokens),
                snapshot.revision + (is_revised ? 1 : 0),
                snapshot.lists_revision + (has_new_lists ? 1 : 0)};
    seen_changes = changes;
    seen_feeds = std::move(feeds_stamp);
    seen_policy = policy;
    return Ok{};
  }

  UniqueFd move_hold;
  Progress silence;
  Monitor monitor;
  /// Only read, so that it never waits for a writer.
  Store store;
  Store job_store;
  const Path feeds;
  const Path remembered_feeds;
  const Path ledger_file;
  const ino_t ledger_inode;

  std::mutex reloading;
  PolicyFile policy_file;

  std::mutex mutex;
  std::shared_ptr<const LoadedPolicy> policy;
  Snapshot snapshot;
  std::chrono::steady_clock::time_point checked_at;
  std::shared_ptr<const LoadedPolicy> seen_policy;
  std::int64_t seen_changes = 0;
  std::string seen_feeds;
  bool lacks_feeds = false;
  Timestamp lapses_at = 0;

  BatchedLog log;
  std::mutex slots_mutex;
  std::map<const void*, std::shared_ptr<void>> slots;

  std::optional<Ticker> reloader;
};

Result<std::unique_ptr<Service>> Service::Open(const ContextOptions& options) {
  const Path home = std::filesystem::absolute(TRY(HomeFor(options)));
  UniqueFd hold = TRY(fleet::HoldOffMoves(home));
  Store watched = TRY(Store::Open(home));
  Store logged = TRY(Store::Open(home));
  Store for_jobs = TRY(Store::Open(home));
  auto state =
      std::make_unique<State>(std::move(watched), std::move(logged), std::move(for_jobs), options);
  state->move_hold = std::move(hold);
  state->policy = std::make_shared<const LoadedPolicy>(TRY(state->policy_file.Load()));
  TRY(state->Renew());
  std::unique_ptr<Service> service(new Service(std::move(state)));
  service->state_->reloader.emplace(std::chrono::milliseconds(500),
                                    [self = service.get()] { self->Reload(); });
  return service;
}

Service::Service(std::unique_ptr<State> state) : state_(std::move(state)) {}

Service::~Service() {
  // Their threads use the rest.
  state_->reloader.reset();
  state_->slots.clear();
}

Snapshot Service::Current() {
  const auto asked_at = std::chrono::steady_clock::now();
  const std::scoped_lock lock(state_->mutex);
  // One check serves all who were already waiting when it began.
  if (state_->checked_at <= asked_at) {
    state_->checked_at = std::chrono::steady_clock::now();
    const bool had_failed = state_->snapshot.failure.has_value();
    const Status renewed = state_->Renew();
    state_->snapshot.failure = renewed ? std::nullopt : std::optional(renewed.error());
    if (had_failed || !renewed) state_->monitor.SetHealth("ledger", renewed);
  }
  return state_->snapshot;
}

Result<std::unique_ptr<Context>> Service::PrivateContext(Progress& progress) {
  return OpenContextUnder(PolicyInForce()->policy, home(), progress);
}

std::shared_ptr<const LoadedPolicy> Service::PolicyInForce() {
  const std::scoped_lock lock(state_->mutex);
  return state_->policy;
}

const Path& Service::home() const {
  return state_->store.home();
}

void Service::Reload(bool always) {
  const std::scoped_lock one_at_a_time(state_->reloading);
  if (!always && !state_->policy_file.HasSettledOnChange()) return;
  Result<LoadedPolicy> loaded =
      state_->policy_file.Load().While("the former policy stays in force");
  if (!loaded) return monitor().SetHealth("policy", loaded.error());
  const std::string digest = Digest::Of(loaded->policy.text).ToString();
  {
    const std::scoped_lock lock(state_->mutex);
    state_->policy = std::make_shared<const LoadedPolicy>(*std::move(loaded));
  }
  monitor().SetHealth("policy", Ok{});
  monitor().Tell("reloaded", Json::Object({{"policy", digest}}));
}

void Service::Record(const Snapshot& snapshot, const Caller& caller, std::string command,
                     Report& report) {
  if (report.rows().empty()) return;
  Context& context = *snapshot.context;
  const SharedBytes event(
      DescribeVerdict(context, {std::move(command)}, report).Add("event", "verdict").Compact());
  const ActingFor acting(caller.name);
  Status recorded = Log(caller, event);
  if (recorded && report.verdict() != Verdict::kAllow) {
    recorded = context.store.ledger().Transaction(Durability::kCache,
                                                  [&] { return QueueReviews(context, report); });
    HoldToReviewQuota(*this, caller.name, report);
  }
  if (!recorded) report.Fail(Error(recorded.error()).While("recording the verdict"));
}

Status Service::Log(const Caller& caller, const SharedBytes& event) {
  return event.view().empty() ? Ok{} : state_->log.Add(caller.name, event);
}

Status Service::FlushLog() {
  return state_->log.Flush();
}

const Store& Service::job_store() const {
  return state_->job_store;
}

Monitor& Service::monitor() {
  return state_->monitor;
}

void* Service::Slot(const void* key, std::shared_ptr<void> (*make)(Service&)) {
  const std::scoped_lock lock(state_->slots_mutex);
  std::shared_ptr<void>& slot = state_->slots[key];
  if (!slot) slot = make(*this);
  return slot.get();
}

bool HoldToReviewQuota(Service& service, const std::string& caller, Report& report) {
  if (report.verdict() == Verdict::kAllow) return false;
  const Snapshot snapshot = service.Current();
  const std::optional<std::int64_t> quota = ReviewQuotaOf(snapshot, caller);
  if (!quota) return false;
  const Result<std::int64_t> dropped =
      MakeRoomInQueue(snapshot.context->store, caller, *quota, report);
  TellOfDroppedReviews(service.monitor(), caller, dropped);
  return dropped && *dropped > 0;
}

std::optional<std::int64_t> ReviewQuotaOf(const Snapshot& snapshot, const std::string& caller) {
  // The record of who asked goes with a finding, and it is what stops a reviewer approving their
  // own.
  if (IsReviewer(*snapshot.tokens, caller)) return std::nullopt;
  return snapshot.settings->max_waiting_reviews;
}

Result<std::int64_t> MakeRoomInQueue(const Store& store, const std::string& caller,
                                     std::int64_t quota, Report& report) {
  std::set<ReviewKey> in_report;
  for (const auto& [subject, row] : report.rows()) {
    for (const Finding& finding : row.findings) {
      if (finding.review) in_report.insert(*finding.review);
    }
  }
  if (in_report.empty()) return 0;
  const std::int64_t dropped =
      TRY(ReviewRequests(store.ledger()).DropOldest(caller, quota, in_report));
  if (dropped > 0) {
    report.Note(fmt::format(
        "A caller may have {} waiting for review (server.max_waiting_reviews), so this one's "
        "oldest {} left the queue. Asking for a package again puts it back.",
        Count(quota, "finding"), dropped));
  }
  return dropped;
}

void TellOfDroppedReviews(Monitor& monitor, const std::string& caller,
                          const Result<std::int64_t>& dropped) {
  // The verdict stands without this, and the caller's next request tries again.
  monitor.SetHealth("reviews", dropped ? Status(Ok{}) : dropped.error());
  if (dropped && *dropped > 0)
    monitor.Tell("reviews-dropped", Json::Object({{"caller", caller}, {"count", *dropped}}));
}

}  // namespace tidegate::api
