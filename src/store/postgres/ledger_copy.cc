#include "store/postgres/ledger_copy.h"

#include "core/text.h"

namespace tidegate::postgres {
namespace {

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
