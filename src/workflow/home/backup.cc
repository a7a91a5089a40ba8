#include "workflow/home/backup.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "store/home_folder.h"
#include "store/ledger.h"
#include "store/postgres_connection.h"
#include "workflow/home/fleet.h"
#include "workflow/home/policy_reading.h"

namespace tidegate {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kBackupVersion = 1;
constexpr const char* kBackupManifest = "backup.json";
constexpr const char* kLedgerName = "ledger.sqlite";

Result<Blob> HashThrough(const Path& file, const Sink& sink = {}) {
  const UniqueFd opened = TRY(OpenFile(file));
  Hasher hasher;
  std::uint64_t size_bytes = 0;
  TRY(ReadToEnd(opened.get(), [&](std::string_view piece) -> Status {
    hasher.Update(piece);
    size_bytes += piece.size();
    return sink ? sink(piece) : Ok{};
  }));
  return Blob{Digest(hasher.Finish()), size_bytes};
}

/// The copy appears whole, for this account alone, and only if it has the expected hash.
Result<Blob> CopyChecked(const Path& from, const Path& to, const Path& staging,
                         const std::optional<Digest>& expected) {
  AtomicFile copy = TRY(AtomicFile::Create(staging));
  if (fchmod(copy.fd(), 0600) != 0) return Error::FromErrno("protect " + to.string());
  Blob blob = TRY(HashThrough(from, [&](auto piece) { return copy.Write(piece); }));
  if (expected && blob.digest != *expected)
    return Error(Code::kIntegrity, "{} has changed since it was stored", from.string());
  TRY(MakePrivateFolder(to.parent_path()));
  TRY(copy.Commit(to, Durability::kDurable));
  return blob;
}

Status CheckHasOwnLedger(const Path& home) {
  if (!TRY(postgres::DatabaseUrl::Find(home))) return Ok{};
  return Error(Code::kBadInput, "this home is in a fleet, whose ledger is in PostgreSQL")
      .Hint(
          "use pg_dump and pg_restore, and the registry's own backup; see docs/reference/fleet.md");
}

/// Lists, keys and certificates are all named by a string that is their path.
void AddFilesNamedIn(JsonView value, const Path& policy_folder, std::vector<Path>& files) {
  for (const JsonView item : value.Items()) AddFilesNamedIn(item, policy_folder, files);
  for (const auto& [key, member] : value.Members()) AddFilesNamedIn(member, policy_folder, files);
  if (value.String()) files.push_back(policy_folder / value.Text());
}

/// All but the ledger and the blobs, relative to the home. A file comes before one that must be at
/// least as new: what was last seen before the policy, and a workspace's files before its record.
Result<std::vector<std::string>> LooseFiles(const Path& home, const Path& policy_in_force) {
  std::vector<Path> files;
  for (const char* folder : {"last-seen", "last-seen/feeds", "last-seen/policy"})
    std::ranges::copy(TRY(ListDirectory(home / folder)), std::back_inserter(files));
  for (const std::string& name : TRY(ListFeedNames(home / "feeds")))
    files.push_back(FeedPath(home / "feeds", name));
  for (const Path& workspace : TRY(ListDirectory(home / "workspaces")))
    files.insert(files.end(), {workspace / "changes", workspace / "record.json"});
  files.insert(files.end(), {home / "keys/signing.pem", home / "upstreams.toml"});
  for (const Path& policy : {home / "policy.toml", policy_in_force}) {
    files.push_back(policy);
    const Result<std::string> text = ReadFile(policy, limits::kProjectFileBytes);
    if (const Result<JsonDocument> toml = ParseToml(text ? *text : ""))
      AddFilesNamedIn(toml->root(), policy.parent_path(), files);
  }

  std::vector<std::string> names;
  std::set<std::string> listed = {kLedgerName, kBackupManifest};
  for (const Path& file : files) {
    std::error_code ignored;
    const Path name = file.lexically_normal().lexically_relative(home);
    if (fs::is_regular_file(file, ignored) && *name.begin() != ".." &&
        !name.filename().string().starts_with(".tidegate-") && listed.insert(name).second) {
      names.push_back(name);
    }
  }
  return names;
}

class BackupWriter {
 public:
  BackupWriter(const Store& store, Path folder)
      : store_(store),
        home_(fs::absolute(store.home()).lexically_normal()),
        folder_(std::move(folder)) {}

  Result<BackupSummary> Write(const Path& policy_in_force, Progress& progress) {
    // Held from before the ledger is copied, so that every blob which that copy names stays.
    const UniqueFd hold = TRY(store_.HoldOffCollector());
    summary_.made_at = Now();
    TRY(CopyBlobs(TRY(CopyLedger()), progress));
    for (const std::string& name : TRY(LooseFiles(home_, policy_in_force))) {
      // A feed or a workspace may be removed meanwhile.
      if (const Status copied = Copy(name); !copied && Exists(home_ / name)) return copied.error();
    }
    const Json manifest = Json::Object({{"version", kBackupVersion},
                                        {"made_at", FormatTimestamp(summary_.made_at)},
                                        {"log_hash", summary_.log_hash},
                                        {"files", files_}});
    TRY(ReplaceFile(folder_ / kBackupManifest, manifest.Pretty()));
    return summary_;
  }

 private:
  /// Returns the blobs that the copy names, each with an image that needs it if there is one.
  Result<std::vector<Row>> CopyLedger() {
    const Path path = folder_ / kLedgerName;
    mknod(path.c_str(), S_IFREG | 0600, 0);
    TRY(store_.ledger().Execute("VACUUM INTO ?", {path.string()}));
    if (fsync(TRY(OpenFile(path)).get()) != 0) return Error::FromErrno("sync " + path.string());
    List(kLedgerName, TRY(HashThrough(path)));
    const auto copy = TRY(Database::Open(path, Database::Access::kReadOnly));
    for (const LogEntry& last : TRY(AuditLog(*copy).Tail(1))) summary_.log_hash = last.hash;
    return copy->Query(
        "SELECT blob, max(image) FROM (SELECT blob, image FROM image_blobs UNION "
        "SELECT blob, '' FROM memos WHERE blob IS NOT NULL) GROUP BY blob");
  }

  Status CopyBlobs(const std::vector<Row>& blobs, Progress& progress) {
    StepCounter counter(progress, "Copying blobs", blobs.size());
    for (const Row& row : blobs) {
      const Digest digest = TRY(Digest::Parse(row.Text(0)));
      const Status copied = Copy("blobs/sha256/" + digest.Hex(), digest);
      counter.Tick();
      if (copied) continue;
      if (!copied.FailedWith(Code::kNotFound) && !copied.FailedWith(Code::kIntegrity))
        return copied.error();
      // A memo whose blob is gone or damaged is only a miss.
      if (row.Text(1).empty()) continue;
      return Error(Code::kIntegrity, "the image {} is damaged: {}", row.Text(1),
                   copied.error().message())
          .Hint("build that image again, or remove it; then back up again");
    }
    return Ok{};
  }

  Status Copy(const std::string& name, const std::optional<Digest>& expected = {}) {
    List(name, TRY(CopyChecked(home_ / name, folder_ / name, folder_, expected)));
    return Ok{};
  }

  void List(const std::string& name, const Blob& blob) {
    files_.Push(Json::Object({{"path", name}, {"digest", blob.digest.ToString()}}));
    ++summary_.files;
    summary_.size_bytes += blob.size_bytes;
  }

  const Store& store_;
  Path home_;
  Path folder_;
  Json files_ = Json::Array();
  BackupSummary summary_;
};

struct CheckedBackup {
  Path folder;
  Timestamp made_at = 0;
  std::string log_hash;
  std::map<std::string, Digest> files;
};

Result<CheckedBackup> ReadBackup(const Path& folder, Progress& progress) {
  const std::string text = TRY(ReadFile(folder / kBackupManifest, limits::kProjectFileBytes));
  const JsonDocument manifest = TRY(JsonDocument::Parse(text).While(kBackupManifest));
  if (manifest["version"].Integer() > kBackupVersion) {
    return Error(Code::kBadInput, "a later tidegate made it").Hint("upgrade tidegate");
  }
  CheckedBackup backup{folder, ParseTimestamp(manifest["made_at"].Text()).value_or(0),
                       manifest["log_hash"].Text()};
  const std::vector<JsonView> files = manifest["files"].Items();
  StepCounter counter(progress, "Checking the backup", files.size());
  for (const JsonView file : files) {
    const std::string name = TRY(CleanPath(file["path"].Text()));
    const Digest digest = TRY(Digest::Parse(file["digest"].Text()));
    if (TRY(HashThrough(folder / name)).digest != digest)
      return Error(Code::kBadInput, "{} has changed since it was backed up", name);
    backup.files.emplace(name, digest);
    counter.Tick();
  }
  if (!backup.files.contains(kLedgerName)) return Error(Code::kBadInput, "it lists no ledger");
  const auto ledger = TRY(Database::Open(folder / kLedgerName, Database::Access::kReadOnly));
  if (std::cmp_greater(TRY(ledger->Query("PRAGMA user_version")).front().Integer(0),
                       LedgerMigrations().size())) {
    return Error(Code::kBadInput, "a later tidegate made it").Hint("upgrade tidegate");
  }
  return backup;
}

/// Whether the home has no ledger worth keeping. Fails if it has one of another history.
Result<bool> LacksLedger(const Path& home, const CheckedBackup& backup) {
  if (!Exists(LedgerPath(home)) || !CheckLedgerIsKept(home)) return true;
  const auto ledger = Database::Open(LedgerPath(home), Database::Access::kReadOnly);
  if (!ledger) return true;
  const Result<std::vector<Row>> state = (*ledger)->Query(
      "SELECT (SELECT * FROM pragma_quick_check(1)), (SELECT count(*) FROM images) + (SELECT "
      "count(*) FROM log), (SELECT count(*) FROM log WHERE hash = ?)",
      {backup.log_hash});
  if (!state || state->front().Text(0) != "ok" || state->front().Integer(1) == 0) return true;
  if (state->front().Integer(2) > 0) return false;
  return Error(Code::kBadInput, "{} has a ledger whose log does not continue the backup's",
               home.string())
      .Hint("restore into a new --home, or add --replace to set that ledger aside");
}

/// A lost policy or list comes back as the home last saw it. The backup's text may lack later
/// denials, and would pass for an edit that removed them.
Status RestoreLastSeenText(const std::string& name, const Path& home, Restored& restored) {
  const Path path = home / name;
  const Path copy = LastSeen(home).PathOf(PolicyReading::EntryFor(home, path));
  const auto is_filled = [](const Path& file) {
    std::error_code absent;
    return fs::file_size(file, absent) > 0 && !absent;
  };
  if (is_filled(path) || !is_filled(copy)) return Ok{};
  restored.summary.size_bytes +=
      TRY(CopyChecked(copy, path, home / "tmp", std::nullopt)).size_bytes;
  ++restored.summary.files;
  return Ok{};
}

/// An empty file, or a blob that is not what its name says, is as good as gone.
Status RestoreFile(const CheckedBackup& backup, const std::string& name, const Path& home,
                   Restoring what, Restored& restored) {
  const Digest& digest = backup.files.at(name);
  const Path path = home / name;
  if (const Result<Blob> present = HashThrough(path); !present.FailedWith(Code::kNotFound)) {
    if (TRY(present).digest == digest) return Ok{};
    if (what == Restoring::kWhatIsLost && present->size_bytes > 0 && !name.starts_with("blobs/")) {
      if (!name.starts_with("last-seen/")) restored.kept.push_back(name);
      return Ok{};
    }
    // A copy, since a home without the file, even for a moment, could judge without it.
    if (present->size_bytes > 0)
      TRY(CopyChecked(path, restored.set_aside / name, home / "tmp", std::nullopt));
  }
  restored.summary.size_bytes +=
      TRY(CopyChecked(backup.folder / name, path, home / "tmp", digest)).size_bytes;
  ++restored.summary.files;
  return Ok{};
}

Status RestoreFiles(const CheckedBackup& backup, const Path& home, Restoring what,
                    Restored& restored) {
  // Before the backup's own copies of what was last seen arrive.
  if (what == Restoring::kWhatIsLost) {
    for (const auto& [name, digest] : backup.files) TRY(RestoreLastSeenText(name, home, restored));
  }
  for (const auto& [name, digest] : backup.files) {
    if (name != kLedgerName) TRY(RestoreFile(backup, name, home, what, restored));
  }
  return Ok{};
}

Status RestoreLedger(const CheckedBackup& backup, const Path& home, BackupSummary& summary) {
  const Path staged = home / "tmp/.tidegate-ledger";
  const Blob copy = TRY(
      CopyChecked(backup.folder / kLedgerName, staged, home / "tmp", backup.files.at(kLedgerName)));
  // A backup does without this mode, in which even reading needs a writable folder.
  TRY(TRY(Database::Open(staged))->ExecuteScript("PRAGMA journal_mode = WAL"));
  if (std::rename(staged.c_str(), LedgerPath(home).c_str()) != 0)
    return Error::FromErrno("write " + LedgerPath(home).string());
  ++summary.files;
  summary.size_bytes += copy.size_bytes;
  return Ok{};
}

}  // namespace

Result<BackupSummary> BackUpHome(const ContextOptions& options, const Path& folder,
                                 Progress& progress) {
  const Path home = TRY(HomeFor(options));
  TRY(CheckHasOwnLedger(home));
  if (!IsHome(home)) {
    return Error(Code::kBadInput, "there is no home in {} to back up", home.string())
        .Hint("name it with --home or TIDEGATE_HOME");
  }
  const std::unique_ptr<Context> context = TRY(OpenContext(options, progress));
  // A backup that lacks a feed would replace one that has it.
  if (!context->feeds()) return context->feeds().error();
  const std::string hint = "name a new folder, such as one with today's date";
  if (folder.empty()) return Error(Code::kBadInput, "the folder's name is empty").Hint(hint);
  TRY(MakePrivateFolder(folder));
  const UniqueFd only_writer = TRY(LockPath(folder, LockMode::kExclusive));
  if (!TRY(ListDirectory(folder).As(Code::kBadInput).Hint(hint)).empty()) {
    return Error(Code::kBadInput, "{} is not empty", folder.string()).Hint(hint);
  }
  chmod(folder.c_str(), 0700);
  const Path policy = options.policy_file.empty() ? home / "policy.toml" : options.policy_file;
  Result<BackupSummary> summary =
      BackupWriter(context->store, fs::absolute(folder)).Write(fs::absolute(policy), progress);
  if (summary) return summary;
  std::error_code ignored;
  for (const Path& entry : TRY(ListDirectory(folder))) fs::remove_all(entry, ignored);
  return summary;
}

Result<Restored> RestoreHome(const ContextOptions& options, const Path& folder, Restoring what,
                             Progress& progress) {
  const Path home = TRY(HomeFor(options));
  TRY(CheckHasOwnLedger(home));
  const CheckedBackup backup = TRY(ReadBackup(folder, progress)
                                       .As(Code::kBadInput)
                                       .While(folder.string() + " is not a whole backup")
                                       .Hint("name a folder that `tidegate backup` finished"));
  if (std::error_code ignored; fs::equivalent(home, folder, ignored)) {
    return Error(Code::kBadInput, "the backup's folder is the home itself")
        .Hint("name another folder with --home");
  }
  Restored restored{
      .summary = {.made_at = backup.made_at, .log_hash = backup.log_hash},
      .has_restored_ledger = what == Restoring::kEverything || TRY(LacksLedger(home, backup)),
      .set_aside = SetAsideFolder(home)};
  TRY(MakePrivateFolder(home));
  TRY(MakePrivateFolder(home / "tmp"));
  CloseToOthers(home);
  UniqueFd no_servers;
  if (restored.has_restored_ledger) no_servers = TRY(fleet::LockOutServers(home));
  const UniqueFd builds = TRY(LockPath(
      home / "tmp", restored.has_restored_ledger ? LockMode::kExclusive : LockMode::kShared));

  // The ledger leaves first and arrives last. In between, every command refuses the home as one
  // that has lost it.
  TRY(MakePrivateFolder(home / "blobs/sha256"));
  if (restored.has_restored_ledger) TRY(MoveLedgerAside(home, restored.set_aside));
  TRY(RestoreFiles(backup, home, what, restored));
  TRY(TakeAsAgentsHome(home));
  if (restored.has_restored_ledger) TRY(RestoreLedger(backup, home, restored.summary));
  if (!Exists(restored.set_aside)) restored.set_aside.clear();
  return restored;
}

}  // namespace tidegate
