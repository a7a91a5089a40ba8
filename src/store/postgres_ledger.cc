#include "store/postgres_ledger.h"

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/text.h"
#include "store/ledger.h"
#include "store/postgres_connection.h"

namespace tidegate::postgres {
namespace {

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

/// The one step that SQLite's SQL cannot say for both.
constexpr std::size_t kStepWithTriggers = 4;
constexpr std::string_view kTriggers = R"sql(
    CREATE TABLE changes (count BIGINT NOT NULL);
    INSERT INTO changes VALUES (0);
    CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN UPDATE changes SET count = count + 1; RETURN NULL; END';
    CREATE TRIGGER decisions_change AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON decisions
      EXECUTE FUNCTION count_change();
    CREATE TRIGGER tokens_change AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON tokens
      EXECUTE FUNCTION count_change();
    )sql";

std::string StepFor(std::size_t version) {
  if (version == kStepWithTriggers) return std::string(kTriggers);
  // Text sorts as bytes, whatever the database's locale.
  return ReplaceAll(LedgerMigrations()[version], " TEXT", R"( TEXT COLLATE "C")");
}

Result<bool> HasLedger(Database& database) {
  return TRY(database.Query("SELECT to_regclass('tidegate_schema') IS NOT NULL"))
             .front()
             .Integer(0) != 0;
}

Result<std::size_t> StoredVersion(Database& database) {
  const Result<std::vector<Row>> rows = database.Query("SELECT max(version) FROM tidegate_schema");
  if (!rows) {
    if (database.HasLostContact() || TRY(HasLedger(database))) return rows.error();
    return Error(Code::kBadInput, "the PostgreSQL database holds no tidegate ledger")
        .Hint("check the URL, or make one with `tidegate fleet move --registry HOST/NAME`");
  }
  const auto version = static_cast<std::size_t>(rows->front().Integer(0));
  if (version <= LedgerMigrations().size()) return version;
  return Error(Code::kSystem,
               "the ledger in PostgreSQL has schema version {}, and this tidegate knows up to {}",
               version, LedgerMigrations().size())
      .Hint("upgrade tidegate on this machine");
}

Status CheckUnused(Database& database) {
  const std::vector<Row> others =
      TRY(database.Query("SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
                         "WHERE nspname = current_schema() AND relkind != 'i' ORDER BY 1 LIMIT 1"));
  if (!others.empty()) {
    return Error(Code::kBadInput, "the PostgreSQL database has other contents, such as '{}'",
                 others.front().Text(0))
        .Hint("give tidegate an empty database of its own");
  }
  const std::string encoding = TRY(database.Query("SHOW server_encoding")).front().Text(0);
  if (encoding == "UTF8" || encoding == "SQL_ASCII") return Ok{};
  return Error(Code::kBadInput, "the PostgreSQL database's encoding is {}", encoding)
      .Hint("make one with `createdb --encoding UTF8 --template template0`");
}

Result<std::uint64_t> CopyTable(Database& source, Database& target, const std::string& table) {
  if (!TRY(target.Query(fmt::format("SELECT 1 FROM {} LIMIT 1", table))).empty()) {
    return Error(Code::kBadInput, "the PostgreSQL database has other contents, in '{}'", table)
        .Hint("give tidegate an empty database of its own");
  }
  std::vector<std::string> columns;
  std::vector<bool> is_number;
  for (const Row& column :
       TRY(source.Query("SELECT name, type FROM pragma_table_info(?) ORDER BY cid", {table}))) {
    columns.push_back(column.Text(0));
    is_number.push_back(column.Text(1) == "BIGINT");
  }
  // In small pages, since one row may hold a whole project's lockfiles.
  const std::string select =
      fmt::format("SELECT {}, rowid FROM {} WHERE rowid > ? ORDER BY rowid LIMIT 32",
                  Join(columns, ", "), table);
  std::uint64_t count = 0;
  for (std::int64_t last_rowid = 0;;) {
    const std::vector<Row> page = TRY(source.Query(select, {last_rowid}));
    if (page.empty()) return count;
    SqlParameters values;
    for (const Row& row : page) {
      for (std::size_t i = 0; i < columns.size(); ++i)
        values.push_back(is_number[i] ? SqlParameter(row.Integer(i)) : SqlParameter(row.Text(i)));
    }
    TRY(target.InsertRows(table, columns, values));
    count += page.size();
    last_rowid = page.back().Integer(columns.size());
  }
}

}  // namespace

std::unique_ptr<Database> OpenDatabase(const DatabaseUrl& url, const Path& home) {
  return std::make_unique<PostgresDatabase>(url, home);
}

Status CreateSchema(Database& database) {
  return database.Transaction(Durability::kDurable, [&]() -> Status {
    if (!TRY(HasLedger(database))) {
      TRY(CheckUnused(database));
      TRY(
          database.ExecuteScript("CREATE TABLE tidegate_schema (version BIGINT NOT NULL); "
                                 "INSERT INTO tidegate_schema VALUES (0)"));
    }
    return UpdateSchema(database);
  });
}

Status UpdateSchema(Database& database) {
  const std::size_t latest = LedgerMigrations().size();
  if (TRY(StoredVersion(database)) == latest) return Ok{};
  return database.Transaction(Durability::kDurable, [&]() -> Status {
    // Another machine may have had its turn first.
    for (std::size_t version = TRY(StoredVersion(database)); version < latest; ++version)
      TRY(database.ExecuteScript(StepFor(version)));
    return database.Execute("UPDATE tidegate_schema SET version = ?",
                            {static_cast<std::int64_t>(latest)});
  });
}

Result<std::uint64_t> CopyLedger(Database& source, Database& target) {
  // In the order in which they were made, which puts each after those that it refers to.
  const std::vector<Row> tables = TRY(source.Query(
      "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' "
      "AND name NOT IN ('changes', 'fleet', 'shared_blobs') ORDER BY rowid"));
  std::uint64_t count = 0;
  for (const Row& table : tables) count += TRY(CopyTable(source, target, table.Text(0)));
  // A row reads NULL as empty text, and this is the one column that may be NULL.
  TRY(target.Execute("UPDATE memos SET blob = NULL WHERE blob = ''"));
  TRY(target.Execute("DELETE FROM memos WHERE kind IN ('accelerator', 'whole-build')"));
  return count;
}

}  // namespace tidegate::postgres
