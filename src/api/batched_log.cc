#include "api/batched_log.h"

#include "store/database.h"

namespace tidegate::api {
namespace {

/// Past this, callers wait for the disk.
constexpr std::size_t kMostPendingEntries = 20'000;

}  // namespace

Status BatchedLog::Add(const std::string& user, const SharedBytes& event) {
  std::unique_lock lock(mutex_);
  if (failure_) return *failure_;
  pending_.push_back({Now(), user, event});
  if (pending_.size() < kMostPendingEntries) return Ok{};
  lock.unlock();
  return Flush();
}

Status BatchedLog::Flush() {
  const std::scoped_lock in_order(committing_);
  std::unique_lock lock(mutex_);
  const std::vector<Entry> batch = std::exchange(pending_, {});
  if (batch.empty()) return Ok{};
  lock.unlock();
  Status committed =
      store_.ledger()
          .Transaction(
              Durability::kCache,
              [&]() -> Status {
                std::map<std::string_view, std::string> endings;
                for (const auto& [at, user, event] : batch) {
                  std::string& ending = endings[user];
                  if (ending.empty()) ending = fmt::format(R"(,"user":{}}})", Json(user).Compact());
                  TRY(store_.log().Append(
                      at, std::string(event.view().substr(0, event.view().rfind('}'))) + ending));
                }
                return Ok{};
              })
          .While("writing the audit log");
  monitor_.SetHealth("log", committed);
  lock.lock();
  failure_.reset();
  if (!committed) {
    failure_ = committed.error();
    pending_.insert(pending_.begin(), batch.begin(), batch.end());
  }
  return committed;
}

}  // namespace tidegate::api
