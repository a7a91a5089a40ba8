#include "store/postgres/postgres_schema.h"

#include "core/text.h"
#include "store/schema.h"

namespace tidegate::postgres {
namespace {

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
  // Text sorts as bytes, whatever the database's locale. Only rows older than any ledger in
  // PostgreSQL are numbered by their rowid.
  return ReplaceAll(ReplaceAll(LedgerMigrations()[version], " TEXT", R"( TEXT COLLATE "C")"),
                    "rowid", "0");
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

}  // namespace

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

}  // namespace tidegate::postgres
