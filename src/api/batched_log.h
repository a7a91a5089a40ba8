#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/monitor.h"
#include "core/content.h"
#include "store/store.h"

namespace tidegate::api {

/// Appends to the audit log many entries a commit, because a commit costs more than a cached
/// answer.
class BatchedLog {
 public:
  BatchedLog(Store store, Monitor& monitor) : store_(std::move(store)), monitor_(monitor) {}
  // NOLINTNEXTLINE(bugprone-exception-escape): a failure is returned, not thrown.
  ~BatchedLog() { std::ignore = Flush(); }

  /// `event` is a JSON object with at least one member. Fails from a failed commit to the next good
  /// one.
  Status Add(const std::string& user, const SharedBytes& event);
  Status Flush();

 private:
  struct Entry {
    Timestamp at;
    std::string user;
    SharedBytes event;
  };

  /// These need `committing_` held.
  void TakePending();
  Status CommitBatch();

  Store store_;
  Monitor& monitor_;
  std::mutex committing_;
  /// Empty unless a commit is under way or has failed.
  std::vector<LogEntry> batch_;
  std::mutex mutex_;
  std::vector<Entry> pending_;
  std::optional<Error> failure_;
  Ticker flusher_{std::chrono::milliseconds(50), [this] { std::ignore = Flush(); }};
};

}  // namespace tidegate::api
