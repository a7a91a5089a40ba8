#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/atomic_file.h"

namespace tidegate {

class SharedBlobs;

using SqlParameter = std::variant<std::nullptr_t, std::int64_t, std::string_view>;
using SqlParameters = std::vector<SqlParameter>;

/// One result row. NULL reads as empty text or zero.
class Row {
 public:
  explicit Row(std::vector<std::string> columns) : columns_(std::move(columns)) {}
  const std::string& Text(std::size_t column) const { return columns_[column]; }
  std::int64_t Integer(std::size_t column) const;

 private:
  std::vector<std::string> columns_;
};

/// SQLite or PostgreSQL, which threads may share. SQL for the ledger must suit both. In both, text
/// holds any bytes and compares as bytes, and transactions run one at a time across all processes.
class Database {
 public:
  enum class Access : std::uint8_t { kReadWrite, kReadOnly };
  /// An SQLite file.
  static Result<std::unique_ptr<Database>> Open(const Path& path,
                                                Access access = Access::kReadWrite);
  Database() = default;
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  virtual ~Database() = default;

  /// Runs one statement, with `parameters` for its question marks.
  Result<std::vector<Row>> Query(std::string_view sql, const SqlParameters& parameters = {}) {
    return Run(sql, parameters);
  }
  Status Execute(std::string_view sql, const SqlParameters& parameters = {});
  /// Runs several statements that take no parameters.
  virtual Status ExecuteScript(const std::string& sql) = 0;
  /// Adds as many rows as `values` fill, many with each statement.
  Status InsertRows(std::string_view table, const std::vector<std::string>& columns,
                    const SqlParameters& values);

  /// Commits all that `body` does, or none of it. Statements outside one are as Durability::kCache.
  /// `body` runs at most once. If a connection breaks during the commit, the failure leaves open
  /// whether it took effect, so whoever tries again must look first.
  Status Transaction(Durability durability, const std::function<Status()>& body);
  /// Makes a run of small queries cheaper. They may all see the ledger as it was at the start,
  /// until something writes or another thread asks.
  virtual void ReadTogether(const std::function<void()>& body) { body(); }
  /// From now on, each transaction begins with `check` and fails if it does.
  void Fence(std::function<Status()> check) { fence_ = std::move(check); }

  /// Whether other machines use it too.
  virtual bool IsShared() const = 0;
  /// Whether any call on this object has failed for want of a connection.
  virtual bool HasLostContact() const = 0;
  /// SQL for the seconds since 1970, by the one clock that all its users share.
  virtual std::string_view ClockSql() const = 0;
  /// The ledger for what is true of this machine alone: this one, unless it is shared.
  virtual Result<Database*> Unshared() = 0;

  /// Where a blob must be before a row names it. Null if the home's own folder is enough.
  SharedBlobs* shared_blobs() const { return shared_blobs_.get(); }
  void ShareBlobs(std::shared_ptr<SharedBlobs> shared) { shared_blobs_ = std::move(shared); }

 protected:
  virtual Result<std::vector<Row>> Run(std::string_view sql, const SqlParameters& parameters) = 0;
  /// Within a transaction of the same thread, this only calls `body`.
  virtual Status Atomically(Durability durability, const std::function<Status()>& body) = 0;

 private:
  std::function<Status()> fence_;
  std::shared_ptr<SharedBlobs> shared_blobs_;
};

}  // namespace tidegate
