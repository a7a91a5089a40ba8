#include "store/schema.h"

#include <array>

namespace tidegate {
namespace {

constexpr std::array<std::string_view, 1> kMigrations = {
    R"sql(
    CREATE TABLE images (
      digest TEXT PRIMARY KEY,
      built_at BIGINT NOT NULL,
      evidence TEXT NOT NULL
    );
    CREATE TABLE image_blobs (
      image TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
      blob TEXT NOT NULL,
      PRIMARY KEY (image, blob)
    );
    CREATE TABLE tags (
      name TEXT PRIMARY KEY,
      image TEXT NOT NULL REFERENCES images ON DELETE CASCADE
    );
    CREATE TABLE memos (
      kind TEXT NOT NULL,
      key TEXT NOT NULL,
      value TEXT NOT NULL,
      blob TEXT,
      saved_at BIGINT NOT NULL,
      PRIMARY KEY (kind, key)
    );
    )sql",
};

Result<std::size_t> SchemaVersion(Database& ledger) {
  return static_cast<std::size_t>(TRY(ledger.Query("PRAGMA user_version")).front().Integer(0));
}

}  // namespace

std::span<const std::string_view> LedgerMigrations() {
  return kMigrations;
}

Result<std::unique_ptr<Database>> OpenLedger(const Path& path,
                                             std::span<const std::string_view> migrations) {
  // SQLite does not wait for a rival while it switches a new file to write-ahead logging.
  const UniqueFd lock = TRY(LockPath(path.parent_path(), LockMode::kExclusive));
  std::unique_ptr<Database> ledger = TRY(Database::Open(path));
  std::size_t version = TRY(SchemaVersion(*ledger));
  if (version > migrations.size()) {
    return Error(Code::kSystem, "{} has schema version {}, and this tidegate knows up to {}",
                 path.string(), version, migrations.size())
        .Hint("upgrade tidegate, or point TIDEGATE_HOME at another folder");
  }
  if (version == migrations.size()) return ledger;

  TRY(ledger->ExecuteScript("PRAGMA journal_mode = WAL"));
  TRY(ledger->Transaction(Durability::kDurable, [&]() -> Status {
    for (; version < migrations.size(); ++version) {
      TRY(ledger->ExecuteScript(std::string(migrations[version])));
    }
    return ledger->ExecuteScript(fmt::format("PRAGMA user_version = {}", version));
  }));
  return ledger;
}

}  // namespace tidegate
