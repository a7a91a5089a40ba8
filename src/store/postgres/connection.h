#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"
#include "store/postgres/database_url.h"

struct pg_conn;

namespace tidegate::postgres {

/// How long a statement, or a turn to write, is waited for.
inline constexpr std::chrono::seconds kPatience(90);

/// One connection, for one thread at a time. No call waits for ever, and it keeps no state in the
/// session, so that any connection serves as well as any other.
class Connection {
 public:
  /// Off this machine, the server's certificate is verified unless the URL says otherwise.
  static Result<std::unique_ptr<Connection>> Open(const DatabaseUrl& url);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Result<std::vector<Row>> Query(std::string_view sql, const SqlParameters& parameters);
  Status ExecuteScript(const std::string& sql);

  /// Once it is, every call fails.
  bool is_lost() const { return is_lost_; }
  /// Whether it is outside any transaction, and the server has not hung up meanwhile.
  bool IsReusable() const;
  bool HasFailedTransaction() const;

 private:
  explicit Connection(pg_conn* handle) : handle_(handle) {}
  Status AwaitResult(std::chrono::steady_clock::time_point deadline);
  /// The rows of the last statement that was sent.
  Result<std::vector<Row>> Receive();
  Error Lose(std::string_view reason);

  pg_conn* handle_;
  bool is_lost_ = false;
};

}  // namespace tidegate::postgres
