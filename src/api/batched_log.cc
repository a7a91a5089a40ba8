#include "api/batched_log.h"

#include <map>

#include "store/audit_log.h"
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

void BatchedLog::TakePending() {
  std::unique_lock lock(mutex_);
  const std::vector<Entry> taken = std::exchange(pending_, {});
  lock.unlock();
  std::map<std::string_view, std::string> endings;
  for (const auto& [at, user, event] : taken) {
    std::string& ending = endings[user];
    if (ending.empty()) ending = fmt::format(R"(,"user":{}}})", Json(user).Compact());
    batch_.push_back(
        {.at = at, .event = std::string(event.view().substr(0, event.view().rfind('}'))) + ending});
  }
}

Status BatchedLog::CommitBatch() {
  if (batch_.empty()) return Ok{};
  Database& ledger = store_.ledger();
  TRY(ledger.Transaction(Durability::kCache, [&]() -> Status {
    // A commit whose answer was lost may have taken effect.
    if (batch_.back().number != 0 && TRY(IsInLog(ledger, batch_.back()))) return Ok{};
    return AppendToLog(ledger, batch_);
  }));
  batch_.clear();
  return Ok{};
}

Status BatchedLog::Flush() {
  const std::scoped_lock in_order(committing_);
  Status committed = CommitBatch();
  if (committed) {
    TakePending();
    committed = CommitBatch();
  }
  committed = std::move(committed).While("writing the audit log");
  monitor_.SetHealth("log", committed);
  const std::scoped_lock lock(mutex_);
  failure_ = committed ? std::nullopt : std::optional(committed.error());
  return committed;
}

}  // namespace tidegate::api
