#include "store/postgres/postgres_database.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "store/postgres/pool.h"
#include "store/schema.h"

namespace tidegate::postgres {
namespace {

/// One lock gives SQLite's order of writers, on which the log's chain and each read before a write
/// rely. SERIALIZABLE would instead need every transaction to be repeatable. Reads must see what
/// was committed while the lock was awaited, and a client that froze while holding it is cut off.
constexpr std::string_view kBegin =
    "BEGIN ISOLATION LEVEL READ COMMITTED; "
    "SET LOCAL lock_timeout = '80s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '60s'; "
    "SELECT pg_advisory_xact_lock(x'7469646567617465'::bigint)";

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const DatabaseUrl& url, Path home)
      : pool_(Pool::For(url)), home_(std::move(home)) {}

  Status ExecuteScript(const std::string& sql) override {
    const Pool::Loan connection = TRY(ConnectionToUse());
    return Noting(*connection, connection->ExecuteScript(sql));
  }
  bool IsShared() const override { return true; }
  bool HasLostContact() const override { return has_lost_contact_; }
  std::string_view ClockSql() const override {
    return "CAST(floor(extract(epoch FROM clock_timestamp())) AS BIGINT)";
  }
  Result<Database*> Unshared() override {
    const std::scoped_lock lock(opening_unshared_);
    if (!unshared_) unshared_ = TRY(OpenLedger(home_ / "machine.sqlite"));
    return unshared_.get();
  }

 protected:
  Result<std::vector<Row>> Run(std::string_view sql, const SqlParameters& parameters) override {
    const Pool::Loan connection = TRY(ConnectionToUse());
    return Noting(*connection, connection->Query(sql, parameters));
  }

  Status Atomically(Durability durability, const std::function<Status()>& body) override {
    if (IsInTransaction()) return body();
    const std::unique_lock turn(pool_->writing(), std::chrono::system_clock::now() + kPatience);
    if (!turn) {
      has_lost_contact_ = true;
      return Error(Code::kSystem, "the ledger was busy for {} s", kPatience.count());
    }
    const Pool::Loan connection = TRY(ConnectionToUse());
    const Binding binding(*this, connection);
    // After a failure, the pool closes the connection unless this has left it clean.
    Status status = BeginAndCommit(*connection, durability, body);
    if (!status) std::ignore = connection->ExecuteScript("ROLLBACK");
    return Noting(*connection, std::move(status));
  }

 private:
  /// While it lives, this thread's statements use one connection. If that breaks they fail, and
  /// never go on outside the transaction.
  class Binding {
   public:
    Binding(PostgresDatabase& database, const Pool::Loan& connection) : database_(database) {
      database_.transaction_ = connection;
      database_.writer_ = std::this_thread::get_id();
    }
    Binding(const Binding&) = delete;
    Binding& operator=(const Binding&) = delete;
    ~Binding() {
      database_.writer_ = std::thread::id();
      database_.transaction_.reset();
    }

   private:
    PostgresDatabase& database_;
  };

  static Status BeginAndCommit(Connection& connection, Durability durability,
                               const std::function<Status()>& body) {
    TRY(connection.ExecuteScript(fmt::format(
        "{}{}", kBegin,
        durability == Durability::kCache ? "; SET LOCAL synchronous_commit = off" : "")));
    TRY(body());
    // COMMIT would roll it back, and call that a success.
    if (connection.HasFailedTransaction())
      return Error(Code::kSystem, "a statement failed in a transaction on the ledger");
    Status committed = connection.ExecuteScript("COMMIT");
    if (!connection.is_lost()) return committed;
    return std::move(committed).While("the change may or may not have been made");
  }

  bool IsInTransaction() const { return writer_.load() == std::this_thread::get_id(); }

  Result<Pool::Loan> ConnectionToUse() {
    if (IsInTransaction()) return transaction_;
    Result<Pool::Loan> loan = pool_->Borrow();
    if (!loan) has_lost_contact_ = true;
    return loan;
  }

  template <typename T>
  Result<T> Noting(const Connection& connection, Result<T> result) {
    if (connection.is_lost()) has_lost_contact_ = true;
    return result;
  }

  const std::shared_ptr<Pool> pool_;
  const Path home_;
  std::atomic<std::thread::id> writer_;
  Pool::Loan transaction_;
  std::atomic<bool> has_lost_contact_ = false;
  std::mutex opening_unshared_;
  std::unique_ptr<Database> unshared_;
};

}  // namespace

std::unique_ptr<Database> OpenDatabase(const DatabaseUrl& url, const Path& home) {
  return std::make_unique<PostgresDatabase>(url, home);
}

}  // namespace tidegate::postgres
