#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "store/postgres/connection.h"

namespace tidegate::postgres {

/// A process's connections to one database. A server opens the store for each request, and
/// PostgreSQL allows only a hundred connections by default.
class Pool {
 public:
  static constexpr std::size_t kMostConnections = 6;
  /// Goes back to the pool when it is destroyed, which must be before the pool is.
  using Loan = std::shared_ptr<Connection>;

  /// The same one for as long as anybody holds it.
  static std::shared_ptr<Pool> For(const DatabaseUrl& url);
  explicit Pool(DatabaseUrl url) : url_(std::move(url)) {}

  /// Connects afresh if no idle connection is still sound.
  Result<Loan> Borrow();
  /// Held during a transaction, so that those waiting for their turn do not use up the connections.
  std::timed_mutex& writing() { return writing_; }

 private:
  void TakeBack(std::unique_ptr<Connection> connection);

  const DatabaseUrl url_;
  std::timed_mutex writing_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::size_t lent_ = 0;
};

}  // namespace tidegate::postgres
