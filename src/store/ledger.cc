#include "store/ledger.h"

#include <array>
#include <cstdio>

#include "store/database.h"
#include "store/home_folder.h"

namespace tidegate {
namespace {

constexpr std::array<std::string_view, 8> kMigrations = {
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
    R"sql(
    CREATE TABLE absences (
      package TEXT PRIMARY KEY,
      asked_at BIGINT NOT NULL
    );
    CREATE TABLE sightings (
      package TEXT NOT NULL,
      version TEXT NOT NULL,
      seen_at BIGINT NOT NULL,
      PRIMARY KEY (package, version)
    );
    CREATE TABLE reviews (
      ecosystem TEXT NOT NULL, name TEXT NOT NULL, rule TEXT NOT NULL,
      version TEXT NOT NULL, integrity TEXT NOT NULL, detail TEXT NOT NULL,
      message TEXT NOT NULL,
      via TEXT NOT NULL,
      first_seen BIGINT NOT NULL,
      lapses_at BIGINT NOT NULL,
      PRIMARY KEY (ecosystem, name, rule, version, integrity, detail)
    );
    CREATE TABLE decisions (
      ecosystem TEXT NOT NULL, name TEXT NOT NULL, rule TEXT NOT NULL,
      version TEXT NOT NULL, integrity TEXT NOT NULL, detail TEXT NOT NULL,
      approved BIGINT NOT NULL,
      decided_by TEXT NOT NULL,
      reason TEXT NOT NULL,
      decided_at BIGINT NOT NULL,
      expires_at BIGINT NOT NULL,
      PRIMARY KEY (ecosystem, name, rule, version, integrity, detail)
    );
    CREATE TABLE log (
      number BIGINT PRIMARY KEY,
      at BIGINT NOT NULL,
      hash TEXT NOT NULL,
      event TEXT NOT NULL
    );
    )sql",
    "ALTER TABLE reviews ADD COLUMN evidence TEXT NOT NULL DEFAULT '';",
    R"sql(
    CREATE TABLE tokens (
      name TEXT PRIMARY KEY,
      hash TEXT NOT NULL UNIQUE,
      role TEXT NOT NULL,
      created_at BIGINT NOT NULL,
      expires_at BIGINT NOT NULL,
      revoked_at BIGINT NOT NULL
    );
    CREATE TABLE review_requests (
      review TEXT NOT NULL,
      requester TEXT NOT NULL,
      PRIMARY KEY (review, requester)
    );
    CREATE TABLE jobs (
      id TEXT PRIMARY KEY,
      caller TEXT NOT NULL,
      request TEXT NOT NULL,
      state TEXT NOT NULL,
      attempts BIGINT NOT NULL,
      created_at BIGINT NOT NULL,
      outcome TEXT NOT NULL
    );
    CREATE INDEX jobs_by_state ON jobs (state);
    CREATE TABLE recipes (
      image TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
      recipe TEXT NOT NULL
    );
    CREATE TABLE alerts (
      image TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
      findings TEXT NOT NULL
    );
    CREATE TABLE vouches (
      ecosystem TEXT NOT NULL,
      name TEXT NOT NULL,
      by_release TEXT NOT NULL,
      at BIGINT NOT NULL,
      PRIMARY KEY (ecosystem, name, by_release)
    );
    )sql",
    // One read tells a server whether any process has changed a decision or a token.
    R"sql(
    CREATE TABLE changes (count BIGINT NOT NULL);
    INSERT INTO changes VALUES (0);
    CREATE TRIGGER decisions_insert AFTER INSERT ON decisions
      BEGIN UPDATE changes SET count = count + 1; END;
    CREATE TRIGGER decisions_update AFTER UPDATE ON decisions
      BEGIN UPDATE changes SET count = count + 1; END;
    CREATE TRIGGER decisions_delete AFTER DELETE ON decisions
      BEGIN UPDATE changes SET count = count + 1; END;
    CREATE TRIGGER tokens_insert AFTER INSERT ON tokens
      BEGIN UPDATE changes SET count = count + 1; END;
    CREATE TRIGGER tokens_update AFTER UPDATE ON tokens
      BEGIN UPDATE changes SET count = count + 1; END;
    CREATE TRIGGER tokens_delete AFTER DELETE ON tokens
      BEGIN UPDATE changes SET count = count + 1; END;
    )sql",
    // Many processes share the jobs, and many machines the blobs. `queue` has the unfinished jobs,
    // apart from their requests so that a heartbeat rewrites a small row.
    R"sql(
    ALTER TABLE jobs ADD COLUMN number BIGINT NOT NULL DEFAULT 0;
    CREATE INDEX jobs_by_number ON jobs (number);
    CREATE INDEX jobs_by_age ON jobs (created_at);
    CREATE TABLE queue (
      job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
      number BIGINT NOT NULL,
      order_digest TEXT NOT NULL,
      rules TEXT NOT NULL,
      lease TEXT NOT NULL,
      leased_until BIGINT NOT NULL,
      progress TEXT NOT NULL
    );
    CREATE TABLE fleet (
      key TEXT PRIMARY KEY,
      value TEXT NOT NULL
    );
    CREATE TABLE shared_blobs (
      digest TEXT PRIMARY KEY,
      size_bytes BIGINT NOT NULL,
      wanted_at BIGINT NOT NULL
    );
    )sql",
    // Other projects can give the same image, so each builder and each tag has its own recipe.
    R"sql(
    CREATE TABLE owned_recipes (
      image TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
      owner TEXT NOT NULL,
      recipe TEXT NOT NULL,
      PRIMARY KEY (image, owner)
    );
    INSERT INTO owned_recipes SELECT image, '', recipe FROM recipes;
    DROP TABLE recipes;
    ALTER TABLE owned_recipes RENAME TO recipes;
    )sql",
    // Apart from the evidence, so that noting a use rewrites a small row. The log knows which of
    // the images that are there were promoted.
    R"sql(
    CREATE TABLE image_states (
      image TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
      used_at BIGINT NOT NULL,
      evicted_at BIGINT NOT NULL DEFAULT 0,
      promoted BIGINT NOT NULL DEFAULT 0,
      obstacle TEXT NOT NULL DEFAULT '',
      recipe_owner TEXT NOT NULL DEFAULT '',
      builder_version TEXT NOT NULL DEFAULT '',
      script_results TEXT NOT NULL DEFAULT ''
    );
    WITH promotions AS MATERIALIZED (
      SELECT event FROM log WHERE event LIKE '%"command":"image promote"%'
    )
    INSERT INTO image_states (image, used_at, promoted)
      SELECT digest, built_at,
             (SELECT count(*) FROM promotions WHERE event LIKE '%"image":"' || digest || '"%')
      FROM images;
    )sql",
};

Result<std::size_t> SchemaVersion(Database& ledger) {
  return static_cast<std::size_t>(TRY(ledger.Query("PRAGMA user_version")).front().Integer(0));
}

std::uintmax_t SizeOrZero(const Path& file) {
  std::error_code absent;
  const std::uintmax_t size_bytes = std::filesystem::file_size(file, absent);
  return absent ? 0 : size_bytes;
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

Path LedgerPath(const Path& home) {
  return home / "ledger.sqlite";
}

Status CheckLedgerIsKept(const Path& home) {
  if (!Exists(home / "blobs/sha256")) return Ok{};
  // By size, since SQLite deletes the write-ahead log of an empty file as soon as it opens it.
  constexpr std::uintmax_t kFirstPageBytes = 4096;
  const Path path = LedgerPath(home);
  const std::uintmax_t size_bytes = SizeOrZero(path);
  if (size_bytes > kFirstPageBytes || (size_bytes > 0 && SizeOrZero(path.string() + "-wal") > 0))
    return Ok{};
  return Error(Code::kUnavailable,
               "{} is {}, but this home has been used: it held the images, decisions, tokens and "
               "the log",
               path.string(), Exists(path) ? "empty" : "missing")
      .Hint(
          "put it back, or run `tidegate restore DIR` with a backup; in a fleet, set the "
          "database's "
          "URL. To go on without it, the operator runs `tidegate confirm`");
}

Result<std::unique_ptr<Database>> OpenOwnLedger(const Path& home) {
  const Path path = LedgerPath(home);
  if (!Exists(path) && Exists(home / "oci-layout")) {
    return Error(Code::kBadInput, "{} is an OCI image layout, whose blobs would pass for ours",
                 home.string())
        .Hint("point --home or TIDEGATE_HOME at another folder");
  }
  TRY(CheckLedgerIsKept(home));
  return OpenLedger(path);
}

Status ReplaceLostLedger(const Path& home, const Path& aside) {
  TRY(MoveLedgerAside(home, aside));
  TRY(OpenLedger(LedgerPath(home)));
  return Ok{};
}

Status MoveLedgerAside(const Path& home, const Path& folder) {
  // The ledger goes first: a kill must not leave it in use without its latest changes.
  for (const char* suffix : {"", "-wal", "-shm"}) {
    const Path file = LedgerPath(home).string() + suffix;
    if (!Exists(file)) continue;
    TRY(MakePrivateFolder(folder));
    if (std::rename(file.c_str(), (folder / file.filename()).c_str()) != 0)
      return Error::FromErrno("move " + file.string());
  }
  return Ok{};
}

}  // namespace tidegate
