#include "workflow/fleet/move.h"

#include <sys/stat.h>

#include "core/limits.h"
#include "core/text.h"
#include "store/home_folder.h"
#include "store/ledger.h"
#include "store/postgres_ledger.h"
#include "workflow/context_parts.h"
#include "workflow/fleet/membership.h"
#include "workflow/fleet/registry_blobs.h"
#include "workflow/home/losses.h"
#include "workflow/home/policy_reading.h"

namespace tidegate::fleet {
namespace {

/// Tells the home that a ledger was moved from apart from any other.
constexpr std::string_view kOriginKey = "origin";

Result<std::string> OriginOf(Database& source) {
  if (const std::optional<std::string> known = TRY(ReadSetting(source, kOriginKey))) return *known;
  std::string origin = TRY(source.Query("SELECT hex(randomblob(16))")).front().Text(0);
  TRY(WriteSetting(source, kOriginKey, origin));
  return origin;
}

/// Images need theirs. A memo whose blob is gone or damaged is only a miss.
Result<std::uint64_t> UploadBlobs(Database& source, const SharedBlobs& shared, Progress& progress) {
  const std::vector<Row> rows =
      TRY(source.Query("SELECT blob, max(image) FROM (SELECT blob, image FROM image_blobs UNION "
                       "SELECT blob, '' FROM memos WHERE blob IS NOT NULL) GROUP BY blob"));
  StepCounter counter(progress, "Uploading blobs", rows.size());
  std::uint64_t count = 0;
  for (const Row& row : rows) {
    const Status uploaded = shared.Share(TRY(Digest::Parse(row.Text(0))));
    counter.Tick();
    if (uploaded) {
      ++count;
    } else if (!uploaded.FailedWith(Code::kNotFound) && !uploaded.FailedWith(Code::kIntegrity)) {
      return uploaded.error();
    } else if (!row.Text(1).empty()) {
      return Error(Code::kIntegrity, "{} is damaged: {}", row.Text(1), uploaded.error().message())
          .Hint("with no database URL set, build that image again or remove it; then move again");
    }
  }
  return count;
}

/// The last entry of the home's log, if the target's chain verifies and has it.
Result<std::string> VerifiedLogHash(Database& source, Database& target) {
  const std::vector<LogEntry> last = TRY(AuditLog(source).Tail(1));
  return TRY(AuditLog(target).Verify(last.empty() ? "" : last.front().hash)).hash;
}

Result<Moved> CheckEarlierMove(Database& source, Database& target, const std::string& repository) {
  if (TRY(ReadSetting(target, kOriginKey)) != TRY(OriginOf(source))) {
    return Error(Code::kBadInput,
                 "the PostgreSQL database has other contents: another home's ledger")
        .Hint("to join that fleet, set its URL and move nothing; or else use an empty database");
  }
  if (const auto earlier = TRY(ReadSetting(target, kRegistryKey)); earlier != repository) {
    return Error(Code::kBadInput, "this home was moved already, with its blobs in {}",
                 earlier.value_or(""));
  }
  Result<std::string> hash = VerifiedLogHash(source, target);
  if (hash.FailedWith(Code::kIntegrity)) {
    return Error(Code::kBadInput, "this home was moved already, and the two logs now differ")
        .Hint("go on with the fleet's ledger, or move this one to an empty database");
  }
  return Moved{.was_done_before = true, .log_hash = TRY(std::move(hash))};
}

Result<Moved> CopyHome(Database& source, Context& context, const std::string& repository) {
  Database& target = context.store.ledger();
  const std::string origin = TRY(OriginOf(source));
  // With no blob to upload, a wrong address or login would show only at the first build.
  TRY(TRY(OpenBlobRepository(context, repository)).PutBlob(Digest::Of("{}"), Content("{}")));
  ShareBlobsIn(context, repository);
  Moved moved;
  moved.blobs = TRY(UploadBlobs(source, *context.store.shared_blobs(), context.progress));
  context.progress.Note("Copying the ledger");
  TRY(source.Transaction(Durability::kDurable, [&] {
    return target.Transaction(Durability::kDurable, [&]() -> Status {
      moved.rows = TRY(postgres::CopyLedger(source, target));
      moved.log_hash = TRY(VerifiedLogHash(source, target));
      TRY(WriteSetting(target, kOriginKey, origin));
      return WriteSetting(target, kRegistryKey, repository);
    });
  }));
  return moved;
}

/// So that a command run without the variable does not go back to the old ledger.
Status KeepUrl(const postgres::DatabaseUrl& url, const Store& store, const Path& path) {
  AtomicFile file = TRY(AtomicFile::Create(store.staging()));
  if (fchmod(file.fd(), 0600) != 0) return Error::FromErrno("protect " + path.string());
  TRY(file.Write(url.secret_text() + "\n"));
  return file.Commit(path, Durability::kDurable);
}

}  // namespace

Result<Moved> MoveHome(const ContextOptions& options, const std::string& repository,
                       Progress& progress) {
  const Path home = TRY(HomeFor(options));
  Policy policy = TRY(PolicyReading(options, home).Take());
  const std::optional<postgres::DatabaseUrl> url = TRY(postgres::DatabaseUrl::Find(home));
  if (!url) {
    return Error(Code::kBadInput, "there is no database to move to")
        .Hint(fmt::format("put a postgresql:// URL in ${}, or in {}", postgres::kUrlVariable,
                          (home / postgres::kUrlFile).string()));
  }
  TRY(postgres::CreateSchema(*postgres::OpenDatabase(*url, home)));
  TRY(MakePrivateFolder(home));
  const std::unique_ptr<Database> source = TRY(OpenOwnLedger(home));
  Context context(TRY(Store::Open(home)), std::move(policy), {.now = Now()}, progress);
  const UniqueFd no_servers = TRY(LockOutServers(home));
  const UniqueFd no_builds = TRY(LockPath(context.store.staging(), LockMode::kExclusive));

  Database& target = context.store.ledger();
  const bool is_in_use = TRY(ReadSetting(target, kRegistryKey)).has_value();
  Moved moved = TRY(is_in_use ? CheckEarlierMove(*source, target, repository)
                              : CopyHome(*source, context, repository));
  moved.url_file = home / postgres::kUrlFile;
  const auto kept = ReadFile(moved.url_file, limits::kMiB);
  if (!kept || Trim(WithoutBom(*kept)) != url->secret_text())
    TRY(KeepUrl(*url, context.store, moved.url_file));
  TRY(CheckStillInFleet(context.store));
  return moved;
}

}  // namespace tidegate::fleet
