#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/atomic_file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tidegate {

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

/// An SQLite connection that threads may share. Other processes are waited for.
class Database {
 public:
  enum class Access : std::uint8_t { kReadWrite, kReadOnly };
  static Result<std::unique_ptr<Database>> Open(const Path& path,
                                                Access access = Access::kReadWrite);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs one statement, with `parameters` for its question marks.
  Result<std::vector<Row>> Query(std::string_view sql, const SqlParameters& parameters = {});
  Status Execute(std::string_view sql, const SqlParameters& parameters = {});
  /// Runs several statements that take no parameters.
  Status ExecuteScript(const std::string& sql);
  /// Commits all that `body` does, or none of it. Statements outside one are as Durability::kCache.
  Status Transaction(Durability durability, const std::function<Status()>& body);

 private:
  explicit Database(Path path) : path_(std::move(path)) {}
  Result<sqlite3_stmt*> Prepare(std::string_view sql);
  Error LastError() const;

  Path path_;
  sqlite3* connection_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
  std::recursive_mutex mutex_;
};

}  // namespace tidegate
