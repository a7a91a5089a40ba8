#include "store/postgres/pool.h"

#include <map>

namespace tidegate::postgres {

std::shared_ptr<Pool> Pool::For(const DatabaseUrl& url) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Pool>> pools;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<Pool>& known = pools[url.secret_text()];
  std::shared_ptr<Pool> pool = known.lock();
  if (!pool) known = pool = std::make_shared<Pool>(url);
  return pool;
}

Result<Pool::Loan> Pool::Borrow() {
  std::unique_lock lock(mutex_);
  if (!returned_.wait_for(lock, kPatience, [&] { return lent_ < kMostConnections; })) {
    return Error(Code::kSystem, "all connections to PostgreSQL were busy for {} s",
                 kPatience.count());
  }
  ++lent_;
  std::unique_ptr<Connection> connection;
  while (!connection && !idle_.empty()) {
    if (idle_.back()->IsReusable()) connection = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (!connection) {
    Result<std::unique_ptr<Connection>> opened = Connection::Open(url_);
    if (!opened) {
      TakeBack(nullptr);
      return std::move(opened).error();
    }
    connection = *std::move(opened);
  }
  return Loan(connection.release(),
              [this](Connection* lent) { TakeBack(std::unique_ptr<Connection>(lent)); });
}

void Pool::TakeBack(std::unique_ptr<Connection> connection) {
  const std::scoped_lock lock(mutex_);
  --lent_;
  // Closing one that an exception left in a transaction rolls that back.
  if (connection && connection->IsReusable()) idle_.push_back(std::move(connection));
  returned_.notify_one();
}

}  // namespace tidegate::postgres
