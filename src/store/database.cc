#include "store/database.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr int kBusyTimeoutMs = 60'000;
constexpr std::uintmax_t kShortLogBytes = 256 << 10;

void Bind(sqlite3_stmt* statement, const SqlParameters& parameters) {
  int position = 0;
  for (const SqlParameter& parameter : parameters) {
    ++position;
    if (const auto* number = std::get_if<std::int64_t>(&parameter)) {
      sqlite3_bind_int64(statement, position, *number);
    } else if (const auto* text = std::get_if<std::string_view>(&parameter)) {
      // A null pointer would bind NULL in place of empty text.
      sqlite3_bind_text64(statement, position, text->empty() ? "" : text->data(), text->size(),
                          SQLITE_STATIC, SQLITE_UTF8);
    } else {
      sqlite3_bind_null(statement, position);
    }
  }
}

Row ReadRow(sqlite3_stmt* statement) {
  std::vector<std::string> columns(sqlite3_column_count(statement));
  for (int i = 0; std::string& column : columns) {
    if (const unsigned char* text = sqlite3_column_text(statement, i)) {
      column.assign(reinterpret_cast<const char*>(text), sqlite3_column_bytes(statement, i));
    }
    ++i;
  }
  return Row(std::move(columns));
}

/// One connection. Other processes are waited for.
class SqliteDatabase final : public Database {
 public:
  explicit SqliteDatabase(Path path) : path_(std::move(path)) {}
  ~SqliteDatabase() override;

  Status Connect(Access access);
  Status ExecuteScript(const std::string& sql) override;
  void ReadTogether(const std::function<void()>& body) override;
  bool IsShared() const override { return false; }
  bool HasLostContact() const override { return false; }
  std::string_view ClockSql() const override { return "CAST(strftime('%s', 'now') AS BIGINT)"; }
  Result<Database*> Unshared() override { return this; }

 protected:
  Result<std::vector<Row>> Run(std::string_view sql, const SqlParameters& parameters) override;
  Status Atomically(Durability durability, const std::function<Status()>& body) override;

 private:
  Result<sqlite3_stmt*> Prepare(std::string_view sql);
  Error LastError() const;
  void ReleaseReadLock() { sqlite3_reset(std::exchange(unfinished_read_, nullptr)); }

  Path path_;
  sqlite3* connection_ = nullptr;
  bool has_durable_changes_ = false;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
  /// SQLite keeps its read lock while a query is unfinished. Taking it costs more than a look-up.
  sqlite3_stmt* unfinished_read_ = nullptr;
  std::thread::id reader_;
  std::recursive_mutex mutex_;
};

Status SqliteDatabase::Connect(Access access) {
  const int flags = access == Access::kReadOnly ? SQLITE_OPEN_READONLY
                                                : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  // SQLite would let all read a new file, and gives its other files the same permissions.
  if (access == Access::kReadWrite) mknod(path_.c_str(), S_IFREG | 0600, 0);
  if (sqlite3_open_v2(path_.c_str(), &connection_, flags | SQLITE_OPEN_NOMUTEX, nullptr) !=
      SQLITE_OK) {
    return LastError();
  }
  sqlite3_busy_timeout(connection_, kBusyTimeoutMs);
  return ExecuteScript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL");
}

SqliteDatabase::~SqliteDatabase() {
  for (const auto& entry : statements_) sqlite3_finalize(entry.second);
  // A decision or an image must not depend on a second file, which a copy may leave behind.
  if (has_durable_changes_) sqlite3_wal_checkpoint(connection_, nullptr);
  // Otherwise, folding the write-ahead log in costs a short command four disk syncs, so a short log
  // is left for later. A long one is not: each process that opens the database reads all of it.
  std::error_code absent;
  if (std::filesystem::file_size(path_.string() + "-wal", absent) < kShortLogBytes && !absent) {
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  }
  sqlite3_close(connection_);
}

Error SqliteDatabase::LastError() const {
  Error error(Code::kSystem, "{}: {}", path_.string(), sqlite3_errmsg(connection_));
  switch (sqlite3_errcode(connection_)) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return std::move(error).Hint("free some disk space, then retry");
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return std::move(error).Hint(
          "run `tidegate restore DIR` with a backup. To go on without that file, the operator "
          "moves "
          "it away and runs `tidegate confirm`");
    default:
      return error;
  }
}

Result<sqlite3_stmt*> SqliteDatabase::Prepare(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_, sql.data(), static_cast<int>(sql.size()), &statement,
                         nullptr) != SQLITE_OK) {
    return LastError();
  }
  statements_.emplace(sql, statement);
  return statement;
}

Result<std::vector<Row>> SqliteDatabase::Run(std::string_view sql,
                                             const SqlParameters& parameters) {
  const std::scoped_lock lock(mutex_);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(TRY(Prepare(sql)),
                                                                        sqlite3_reset);
  if (reader_ != std::this_thread::get_id() || sqlite3_stmt_readonly(statement.get()) == 0)
    ReleaseReadLock();
  Bind(statement.get(), parameters);
  std::vector<Row> rows;
  while (true) {
    const int status = sqlite3_step(statement.get());
    if (status == SQLITE_DONE) return rows;
    if (status != SQLITE_ROW) return LastError();
    rows.push_back(ReadRow(statement.get()));
  }
}

Status SqliteDatabase::ExecuteScript(const std::string& sql) {
  const std::scoped_lock lock(mutex_);
  ReleaseReadLock();
  if (sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    return LastError();
  }
  return Ok{};
}

void SqliteDatabase::ReadTogether(const std::function<void()>& body) {
  std::unique_lock lock(mutex_);
  ReleaseReadLock();
  if (const Result<sqlite3_stmt*> read = Prepare("SELECT 1 FROM sqlite_master")) {
    unfinished_read_ = *read;
    reader_ = std::this_thread::get_id();
    sqlite3_step(unfinished_read_);
  }
  lock.unlock();
  body();
  lock.lock();
  ReleaseReadLock();
}

Status SqliteDatabase::Atomically(Durability durability, const std::function<Status()>& body) {
  const std::scoped_lock lock(mutex_);
  if (sqlite3_get_autocommit(connection_) == 0) return body();
  if (durability == Durability::kDurable) TRY(ExecuteScript("PRAGMA synchronous = FULL"));
  // IMMEDIATE waits for the write lock now; upgrading to it later would fail without waiting.
  Status status = Execute("BEGIN IMMEDIATE");
  if (status) status = body();
  if (status) status = Execute("COMMIT");
  if (!status) std::ignore = Execute("ROLLBACK");
  if (status && durability == Durability::kDurable) has_durable_changes_ = true;
  std::ignore = ExecuteScript("PRAGMA synchronous = NORMAL");
  return status;
}

}  // namespace

std::int64_t Row::Integer(std::size_t column) const {
  return std::strtoll(columns_[column].c_str(), nullptr, 10);
}

Status Database::Execute(std::string_view sql, const SqlParameters& parameters) {
  TRY(Query(sql, parameters));
  return Ok{};
}

Status Database::InsertRows(std::string_view table, const std::vector<std::string>& columns,
                            const SqlParameters& values) {
  constexpr std::size_t kRowsAtOnce = 32;
  const std::string row = "(" + Join(std::vector<std::string>(columns.size(), "?"), ", ") + ")";
  for (auto next = values.begin(); next != values.end();) {
    const std::size_t rows =
        std::min(kRowsAtOnce, static_cast<std::size_t>(values.end() - next) / columns.size());
    const auto end = next + static_cast<std::ptrdiff_t>(rows * columns.size());
    TRY(Execute(fmt::format("INSERT INTO {} ({}) VALUES {}", table, Join(columns, ", "),
                            Join(std::vector<std::string_view>(rows, row), ", ")),
                SqlParameters(next, end)));
    next = end;
  }
  return Ok{};
}

Status Database::Transaction(Durability durability, const std::function<Status()>& body) {
  return Atomically(durability, [&]() -> Status {
    if (fence_) TRY(fence_());
    return body();
  });
}

Result<std::unique_ptr<Database>> Database::Open(const Path& path, Access access) {
  auto database = std::make_unique<SqliteDatabase>(path);
  TRY(database->Connect(access));
  return std::unique_ptr<Database>(std::move(database));
}

}  // namespace tidegate
