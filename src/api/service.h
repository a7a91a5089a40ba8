#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "api/access/caller.h"
#include "core/content.h"
#include "pipeline/context.h"
#include "workflow/home/home.h"

namespace tidegate::api {

class Monitor;
struct LoadedPolicy;
struct ServerSettings;
struct TokenTable;

/// How long one generation may last: releases come of age, and registries change.
inline constexpr std::int64_t kSnapshotSeconds = 60;

/// The policy, feeds and decisions of one moment. Threads share it, so nothing may tighten it.
struct Snapshot {
  /// Changes whenever the policy, a feed or a decision does, and at least once a minute. An answer
  /// may be reused for as long as it stays the same.
  std::uint64_t generation = 0;
  std::shared_ptr<Context> context;
  std::shared_ptr<const ServerSettings> settings;
  std::shared_ptr<const TokenTable> tokens;
  /// The same as `generation`, but for the passing of time.
  std::uint64_t revision = 0;
  /// Changes only with the policy and the feeds.
  std::uint64_t lists_revision = 0;
  /// Set if the ledger could not be read, so that this may be out of date and must allow nothing.
  std::optional<Error> failure;
};

/// What outlives requests. Thread-safe.
class Service {
 public:
  static Result<std::unique_ptr<Service>> Open(const ContextOptions& options);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  /// Waits for running builds, and commits the log.
  ~Service();

  /// Cheap. It reflects every decision that any process had committed before the call.
  Snapshot Current();
  /// The same for one request alone, which may tighten its policy.
  Result<std::unique_ptr<Context>> PrivateContext(Progress& progress);
  /// The last one that loaded, whatever its files hold now.
  std::shared_ptr<const LoadedPolicy> PolicyInForce();
  const Path& home() const;
  /// Reads the policy again if it, or a file that it names, has changed, or if `always`.
  void Reload(bool always = false);

  /// RecordVerdict() on behalf of a caller: queues reviews at once, and logs with the next batch.
  void Record(const Snapshot& snapshot, const Caller& caller, std::string command, Report& report);
  /// Logs a JSON object with the next batch, adding "user". Fails while the log cannot be written,
  /// and the answer must then be withheld. An empty event is left out.
  Status Log(const Caller& caller, const SharedBytes& event);
  /// Commits all that was logged so far.
  Status FlushLog();

  /// Has a connection to the ledger of its own, for the queue of builds.
  const Store& job_store() const;
  Monitor& monitor();
  /// The one object of type T that this service holds, such as a route's cache or the queue of
  /// builds. It is made on first use, from the service if it takes one, and destroyed first.
  template <typename T>
  T& Shared() {
    static constexpr char kKey = 0;
    return *static_cast<T*>(
        Slot(&kKey, []([[maybe_unused]] Service& self) -> std::shared_ptr<void> {
          if constexpr (std::is_constructible_v<T, Service&>) {
            return std::make_shared<T>(self);
          } else {
            return std::make_shared<T>();
          }
        }));
  }

 private:
  struct State;
  explicit Service(std::unique_ptr<State> state);
  void* Slot(const void* key, std::shared_ptr<void> (*make)(Service&));

  std::unique_ptr<State> state_;
};

/// Holds a caller to server.max_waiting_reviews once `report` is recorded, and notes there what
/// that cost. The caller's oldest findings make room: refusing its new ones would lock it out until
/// a person had decided on all the rest. Returns whether any did.
bool HoldToReviewQuota(Service& service, const std::string& caller, Report& report);

/// Its three steps, for a job that runs in another process. The first gives nothing for a caller
/// who has no quota, and the second how many findings left the queue.
std::optional<std::int64_t> ReviewQuotaOf(const Snapshot& snapshot, const std::string& caller);
Result<std::int64_t> MakeRoomInQueue(const Store& store, const std::string& caller,
                                     std::int64_t quota, Report& report);
void TellOfDroppedReviews(Monitor& monitor, const std::string& caller,
                          const Result<std::int64_t>& dropped);

}  // namespace tidegate::api
