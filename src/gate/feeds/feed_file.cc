#include "gate/feeds/feed_file.h"

#include <fcntl.h>

#include <cstdio>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/text.h"

namespace tidegate {
namespace {

enum Field : std::uint8_t {
  kSummary,
  kAliases,
  kIsMalware,
  kSeverity,
  kVersions,
  kRanges,
  kFields
};

template <typename Enum>
std::optional<Enum> DecodeEnum(const JsonView& view, Enum last) {
  const std::int64_t number = view.Integer().value_or(-1);
  if (number < 0 || number > static_cast<std::int64_t>(last)) return std::nullopt;
  return static_cast<Enum>(number);
}

/// Compact JSON, without the id and ecosystem that its row is found by. A change here needs a new
/// kFeedFileVersion.
std::string EncodeAdvisory(const Advisory& advisory) {
  Json ranges = Json::Array();
  for (const AffectedRange& range : advisory.ranges) {
    Json events = Json::Array();
    for (const RangeEvent& event : range) {
      events.Push(Json::Array({static_cast<int>(event.kind), event.version}));
    }
    ranges.Push(std::move(events));
  }
  return Json::Array()
      .Push(advisory.summary)
      .Push(advisory.aliases)
      .Push(advisory.is_malware)
      .Push(static_cast<int>(advisory.severity))
      .Push(advisory.versions)
      .Push(std::move(ranges))
      .Compact();
}

std::optional<Advisory> DecodeAdvisory(Ecosystem ecosystem, std::string id, std::string_view body) {
  const Result<JsonDocument> document = JsonDocument::Parse(body);
  if (!document) return std::nullopt;
  const std::vector<JsonView> fields = document->root().Items();
  if (fields.size() != kFields) return std::nullopt;
  const std::optional<Severity> severity = DecodeEnum(fields[kSeverity], Severity::kCritical);
  if (!severity) return std::nullopt;
  Advisory advisory{.id = std::move(id),
                    .summary = fields[kSummary].Text(),
                    .aliases = fields[kAliases].Strings(),
                    .is_malware = fields[kIsMalware].IsTrue(),
                    .severity = *severity,
                    .ecosystem = ecosystem,
                    .versions = fields[kVersions].Strings()};
  for (const JsonView events : fields[kRanges].Items()) {
    AffectedRange& range = advisory.ranges.emplace_back();
    for (const JsonView event : events.Items()) {
      const std::vector<JsonView> pair = event.Items();
      if (pair.size() != 2) return std::nullopt;
      const auto kind = DecodeEnum(pair[0], RangeEvent::Kind::kLimit);
      if (!kind) return std::nullopt;
      range.push_back({*kind, pair[1].Text()});
    }
  }
  return advisory;
}

constexpr std::string_view kExtension = ".sqlite";

// A draft that fails is thrown away, so it needs no journal. Entries arrive in no order, and the
// cache of 64 MiB keeps most of their pages in memory.
constexpr const char* kBegin = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536; BEGIN";

constexpr const char* kTables = R"(
  CREATE TABLE feed (updated_at INTEGER, format TEXT, source TEXT, entries INTEGER, etag TEXT,
                     etag_scope TEXT);
  CREATE TABLE advisories (package TEXT, id TEXT, modified_at INTEGER, body TEXT,
                           PRIMARY KEY (package, id)) WITHOUT ROWID;
  CREATE TABLE withdrawals (id TEXT PRIMARY KEY, withdrawn_at INTEGER) WITHOUT ROWID;
  CREATE TABLE unused (id TEXT, modified_at INTEGER);
  CREATE TABLE names (package TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID;
  CREATE TABLE rankings (ecosystem TEXT PRIMARY KEY, size INTEGER, names TEXT);
)";

Status Sync(const Path& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0) return Error::FromErrno("sync " + path.string());
  return Ok{};
}

}  // namespace

Path FeedPath(const Path& folder, std::string_view name) {
  return folder / fmt::format("{}{}", name, kExtension);
}

Result<std::vector<std::string>> ListFeedNames(const Path& folder) {
  std::vector<std::string> names;
  for (const Path& path : TRY(ListDirectory(folder))) {
    std::string name = path.stem();
    if (path.extension() == kExtension && CheckFeedName(name)) names.push_back(std::move(name));
  }
  return names;
}

Result<FeedFile> FeedFile::Open(const Path& folder, const std::string& name) {
  FeedFile feed;
  feed.status_.name = name;
  auto database = Database::Open(FeedPath(folder, name), Database::Access::kReadOnly);
  if (!database) return feed.Damaged(database.error().message());
  feed.database_ = *std::move(database);
  // One transaction for the life of the connection spares each query its locking calls.
  TRY(feed.Query("BEGIN"));
  const std::int64_t version = TRY(feed.Query("PRAGMA user_version")).front().Integer(0);
  if (version != kFeedFileVersion) {
    return feed.Damaged(fmt::format("its layout is version {}, and this tidegate reads {}", version,
                                    kFeedFileVersion));
  }
  const std::vector<Row> rows =
      TRY(feed.Query("SELECT updated_at, format, source, entries, etag, etag_scope FROM feed"));
  FeedSource source;
  if (rows.size() != 1 || !source.SetFormat(rows[0].Text(1)) || !source.format) {
    return feed.Damaged("it does not say what it holds");
  }
  const Row& row = rows.front();
  feed.status_ = {.name = name,
                  .updated_at = row.Integer(0),
                  .format = *source.format,
                  .source = row.Text(2),
                  .entries = row.Integer(3),
                  .etag = row.Text(4),
                  .etag_scope = row.Text(5)};
  return feed;
}

Status FeedFile::CheckIntact() const {
  const std::string outcome = TRY(Query("PRAGMA integrity_check(1)")).front().Text(0);
  if (outcome != "ok") return Damaged(Join(Words(outcome), " "));
  return Ok{};
}

Result<std::vector<DatedAdvisory>> FeedFile::AdvisoriesFor(const PackageId& package) const {
  std::vector<DatedAdvisory> found;
  if (status_.format != FeedFormat::kOsv) return found;
  for (const Row& row : TRY(Query("SELECT id, modified_at, body FROM advisories WHERE package = ?",
                                  {package.ToString()}))) {
    std::optional<Advisory> advisory =
        DecodeAdvisory(package.ecosystem(), row.Text(0), row.Text(2));
    if (!advisory) return Damaged("its entry for " + row.Text(0) + " is garbled");
    found.push_back({*std::move(advisory), row.Integer(1)});
  }
  return found;
}

Result<std::optional<Timestamp>> FeedFile::WithdrawalOf(std::string_view id) const {
  const std::vector<Row> rows =
      TRY(Query("SELECT withdrawn_at FROM withdrawals WHERE id = ?", {id}));
  return rows.empty() ? std::nullopt : std::optional(rows[0].Integer(0));
}

Result<RecordDates> FeedFile::DatesOfRecords() const {
  RecordDates dates;
  for (const Row& row :
       TRY(Query("SELECT id, modified_at FROM advisories UNION ALL SELECT * FROM withdrawals "
                 "UNION ALL SELECT * FROM unused"))) {
    Timestamp& date = dates[row.Text(0)];
    date = std::max(date, row.Integer(1));
  }
  return dates;
}

Result<std::optional<ListedName>> FeedFile::ListingOf(const PackageId& package) const {
  const bool is_typo = status_.format == FeedFormat::kKnownTypo;
  if (!is_typo && status_.format != FeedFormat::kHallucinated) return std::optional<ListedName>();
  const std::vector<Row> rows =
      TRY(Query("SELECT target FROM names WHERE package = ?", {ToLower(package.ToString())}));
  if (rows.empty()) return std::optional<ListedName>();
  return std::optional(
      ListedName{.kind = is_typo ? ListedName::Kind::kTypo : ListedName::Kind::kHallucinated,
                 .reason = fmt::format("the feed '{}' lists it as {}", status_.name,
                                       is_typo ? "a typosquat" : "a name that models invent"),
                 .suggestion = rows[0].Text(0)});
}

Result<std::vector<std::string>> FeedFile::PopularNames(Ecosystem ecosystem) const {
  std::vector<std::string> names;
  if (status_.format != FeedFormat::kPopular) return names;
  for (const Row& row :
       TRY(Query("SELECT names FROM rankings WHERE ecosystem = ?", {NameOf(ecosystem)}))) {
    for (const std::string_view name : Split(row.Text(0), "\n")) names.emplace_back(name);
  }
  return names;
}

Result<std::vector<Row>> FeedFile::Query(std::string_view sql,
                                         const SqlParameters& parameters) const {
  Result<std::vector<Row>> rows = database_->Query(sql, parameters);
  if (!rows) return Damaged(rows.error().message());
  return rows;
}

Error FeedFile::Damaged(std::string_view reason) const {
  return Error(Code::kUnavailable, "the stored feed '{}' cannot be read: {}", status_.name, reason)
      .Hint(fmt::format("run `tidegate feeds update {0}`, or import it again with --name {0}",
                        status_.name));
}

Result<FeedDraft> FeedDraft::Create(const Path& path) {
  unlink(path.c_str());
  FeedDraft draft(path);
  TRY(draft.Connect());
  TRY(draft.database_->ExecuteScript(
      fmt::format("{} PRAGMA user_version = {}", kTables, kFeedFileVersion)));
  return draft;
}

Result<FeedDraft> FeedDraft::CopyOf(const Path& stored, const Path& path) {
  const UniqueFd original = TRY(OpenFile(stored));
  AtomicFile copy = TRY(AtomicFile::Create(path.parent_path()));
  TRY(ReadToEnd(original.get(), [&](std::string_view piece) { return copy.Write(piece); }));
  TRY(copy.Commit(path, Durability::kCache));
  FeedDraft draft(path);
  TRY(draft.Connect());
  return draft;
}

Status FeedDraft::Connect() {
  database_ = TRY(Database::Open(path_));
  return database_->ExecuteScript(kBegin);
}

FeedDraft::~FeedDraft() {
  if (database_) unlink(path_.c_str());
}

Status FeedDraft::AddAdvisory(const PackageId& package, const DatedAdvisory& revision) {
  return database_->Execute(
      "INSERT INTO advisories VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
      "SET modified_at = excluded.modified_at, body = excluded.body "
      "WHERE excluded.modified_at > modified_at",
      {package.ToString(), revision.advisory.id, revision.modified_at,
       EncodeAdvisory(revision.advisory)});
}

Status FeedDraft::AddWithdrawal(std::string_view id, Timestamp withdrawn_at) {
  return database_->Execute(
      "INSERT INTO withdrawals VALUES (?, ?) ON CONFLICT DO UPDATE "
      "SET withdrawn_at = max(withdrawn_at, excluded.withdrawn_at)",
      {id, withdrawn_at});
}

Status FeedDraft::AddUnused(std::string_view id, Timestamp modified_at) {
  return database_->Execute("INSERT INTO unused VALUES (?, ?)", {id, modified_at});
}

Status FeedDraft::RemoveRecords(const std::vector<std::string>& ids) {
  // All at once, since advisories are kept by package and each statement reads them all.
  const std::string list = Json(ids).Compact();
  for (const char* table : {"advisories", "withdrawals", "unused"}) {
    TRY(database_->Execute(
        fmt::format("DELETE FROM {} WHERE id IN (SELECT value FROM json_each(?))", table), {list}));
  }
  return Ok{};
}

Status FeedDraft::AddName(const PackageId& package, std::string_view target) {
  return database_->Execute(
      "INSERT INTO names VALUES (?, ?) ON CONFLICT DO UPDATE SET target = excluded.target "
      "WHERE target = ''",
      {ToLower(package.ToString()), target});
}

Status FeedDraft::AddRanking(Ecosystem ecosystem, const std::vector<std::string>& names) {
  if (names.empty()) return Ok{};
  return database_->Execute(
      "INSERT INTO rankings VALUES (?, ?, ?)",
      {NameOf(ecosystem), static_cast<std::int64_t>(names.size()), Join(names, "\n")});
}

void FeedDraft::Skip(std::string reason) {
  if (skipped_.count++ == 0) skipped_.first_reason = std::move(reason);
}

Result<std::int64_t> FeedDraft::CountEntries() const {
  const std::vector<Row> rows = TRY(database_->Query(
      "SELECT (SELECT count(*) FROM advisories) + (SELECT count(*) FROM withdrawals) + "
      "(SELECT count(*) FROM names) + (SELECT coalesce(sum(size), 0) FROM rankings)"));
  return rows.front().Integer(0);
}

Status FeedDraft::Commit(const FeedStatus& status, const Path& folder) {
  TRY(database_->Execute("DELETE FROM feed"));
  TRY(database_->Execute("INSERT INTO feed VALUES (?, ?, ?, ?, ?, ?)",
                         {status.updated_at, NameOf(status.format), status.source, status.entries,
                          status.etag, status.etag_scope}));
  // This syncs the file, so its content reaches the disk before its name does.
  TRY(database_->Execute("COMMIT"));
  const Path destination = FeedPath(folder, status.name);
  if (rename(path_.c_str(), destination.c_str()) != 0) {
    return Error::FromErrno("write " + destination.string());
  }
  database_.reset();
  return Sync(folder);
}

}  // namespace tidegate
