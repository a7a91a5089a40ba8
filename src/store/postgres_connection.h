#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "store/database.h"

struct pg_conn;

namespace tidegate::postgres {

inline constexpr std::string_view kUrlVariable = "TIDEGATE_DATABASE_URL";
/// In the home.
inline constexpr std::string_view kUrlFile = "database-url";

/// Where a fleet's ledger is. It may hold a password, so no error quotes any of it.
class DatabaseUrl {
 public:
  static Result<DatabaseUrl> Parse(std::string_view text);
  /// From the environment, else from the home. Nothing if neither has one.
  static Result<std::optional<DatabaseUrl>> Find(const Path& home);

  const std::string& secret_text() const { return text_; }
  /// Whether it names a Unix socket or loopback, and nothing else.
  bool is_local() const { return is_local_; }

 private:
  DatabaseUrl(std::string_view text, bool is_local) : text_(text), is_local_(is_local) {}
  std::string text_;
  bool is_local_;
};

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

/// Turns each ? or ?N outside quotes into $N, numbered as SQLite numbers them.
std::string WithNumberedParameters(std::string_view sql);

/// PostgreSQL's text holds neither NUL nor malformed UTF-8, and packages write both. Such bytes are
/// stored as U+0001 and two hex digits. bytea would need none of this, but psql shows it as hex.
std::string ToStoredText(std::string_view bytes);
std::string FromStoredText(std::string_view stored);

}  // namespace tidegate::postgres
