#include "workflow/home/fleet.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <thread>

#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "pipeline/image_registry.h"
#include "registry-mirror/oci/client.h"
#include "registry-mirror/oci/media_types.h"
#include "store/database.h"
#include "store/home_folder.h"
#include "store/ledger.h"
#include "store/postgres_ledger.h"
#include "store/shared_blobs.h"
#include "workflow/home/policy_reading.h"

namespace tidegate::fleet {
namespace {

/// In a shared ledger, where the blobs are. Its move is complete once it has this.
constexpr std::string_view kRegistryKey = "registry";
/// Tells the home that a ledger was moved from apart from any other.
constexpr std::string_view kOriginKey = "origin";
/// In LastSeen.
constexpr std::string_view kFleetEntry = "fleet";
constexpr std::string_view kEmptyJson = "{}";

Json DescriptorOf(std::string_view media_type, const Blob& blob) {
  return Json::Object(
      {{"mediaType", media_type}, {"digest", blob.digest.ToString()}, {"size", blob.size_bytes}});
}

Json EmptyDescriptor() {
  return DescriptorOf(oci::kEmptyType, {Digest::Of(kEmptyJson), kEmptyJson.size()});
}

/// Workers often put the same blob at once, and a registry may then fail one of them.
Status Persistently(const std::function<Status()>& attempt) {
  Status status = attempt();
  for (int retry = 1; retry <= 3 && !status; ++retry) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * retry));
    status = attempt();
  }
  return status;
}

/// A fleet's blobs in one repository of an OCI registry. A registry's collector drops blobs that no
/// manifest names, so each has a manifest of its own, tagged "blob-HEX". Releasing a blob moves
/// that tag to an empty manifest, which works where deleting is forbidden.
class RegistryBlobs final : public BlobRemote {
 public:
  RegistryBlobs(std::string name, Result<oci::Client> client)
      : name_(std::move(name)), client_(std::move(client)) {}

  std::string Name() const override { return name_; }
  /// Bytes that no tag keeps are as good as gone.
  Result<bool> Has(const Blob& blob) override {
    const oci::Client client = TRY(client_);
    Result<oci::Manifest> keeper = client.GetManifest(TagOf(blob));
    if (keeper.FailedWith(Code::kNotFound)) return false;
    if (!Contains(TRY(std::move(keeper)).text, blob.digest.ToString())) return false;
    return client.HasBlob(blob.digest);
  }
  Status Get(const Blob& blob, const std::function<Result<Sink>()>& open_sink) override {
    return TRY(client_).GetBlob(blob.digest, blob.size_bytes, open_sink);
  }
  Status Put(const Blob& blob, const Content& content) override {
    const oci::Client client = TRY(client_);
    Status put = Persistently([&]() -> Status {
      TRY(client.PutBlob(blob.digest, content));
      return PointTagAt(blob, DescriptorOf("application/octet-stream", blob));
    });
    return std::move(put).As(Code::kUnavailable);
  }
  Status Release(const Blob& blob) override { return PointTagAt(blob, EmptyDescriptor()); }

 private:
  static std::string TagOf(const Blob& blob) { return "blob-" + blob.digest.Hex(); }

  Status PointTagAt(const Blob& blob, const Json& layer) const {
    const oci::Client client = TRY(client_);
    TRY(client.PutBlob(Digest::Of(kEmptyJson), Content(std::string(kEmptyJson))));
    const Json manifest = Json::Object({{"schemaVersion", 2},
                                        {"mediaType", oci::kManifestType},
                                        {"artifactType", "application/vnd.tidegate.blob.v1"},
                                        {"config", EmptyDescriptor()},
                                        {"layers", Json::Array().Push(layer)}});
    return client.PutManifest({std::string(oci::kManifestType), manifest.Compact()}, TagOf(blob));
  }

  const std::string name_;
  const Result<oci::Client> client_;
};

/// `repository` is "HOST/NAME", with no tag, on a registry that policy approves.
Result<oci::Client> OpenBlobRepository(Context& context, const std::string& repository) {
  const Result<oci::Reference> reference = oci::Reference::Parse(repository);
  if (!reference || reference->Name() != repository) {
    return Error(Code::kBadInput, "'{:.200}' is not the name of a repository", repository)
        .Hint("give a host and a name in lower case, with no tag: registry.example/tidegate/blobs");
  }
  return OpenRepository(context, *reference);
}

Result<std::optional<std::string>> ReadSetting(Database& ledger, std::string_view key) {
  const std::vector<Row> rows = TRY(ledger.Query("SELECT value FROM fleet WHERE key = ?", {key}));
  if (rows.empty()) return std::nullopt;
  return rows.front().Text(0);
}

Status WriteSetting(Database& ledger, std::string_view key, std::string_view value) {
  return ledger.Transaction(Durability::kDurable, [&] {
    return ledger.Execute("INSERT INTO fleet VALUES (?, ?)", {key, value});
  });
}

/// If the repository cannot be opened, each use of it fails; commands that need no blob still work.
void ShareBlobsIn(Context& context, const std::string& repository) {
  const auto shared = std::make_shared<SharedBlobs>(
      context.store,
      std::make_unique<RegistryBlobs>(repository, OpenBlobRepository(context, repository)));
  context.store.ShareBlobs(shared);
  context.store.ledger().ShareBlobs(shared);
}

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

Status JoinIfShared(Context& context) {
  Database& ledger = context.store.ledger();
  if (!ledger.IsShared()) return Ok{};
  const std::optional<std::string> repository = TRY(ReadSetting(ledger, kRegistryKey));
  if (!repository) {
    return Error(Code::kUnavailable, "the move of a home to this PostgreSQL database has not ended")
        .Hint("wait for `tidegate fleet move`, or run it again if it failed");
  }
  ShareBlobsIn(context, *repository);
  return Ok{};
}

Status CheckStillInFleet(const Store& store) {
  const LastSeen last_seen(store.home());
  const bool was_in_fleet = Exists(last_seen.PathOf(kFleetEntry));
  if (store.ledger().IsShared()) {
    if (!was_in_fleet) std::ignore = last_seen.Save(kFleetEntry);
    return Ok{};
  }
  if (!was_in_fleet) return Ok{};
  return Error(Code::kUnavailable,
               "this home was in a fleet and now has no database URL; its own ledger lacks the "
               "fleet's rejections and revocations")
      .Hint(fmt::format("put the URL back in ${} or in {}. To leave the fleet, the operator runs "
                        "`tidegate confirm`",
                        postgres::kUrlVariable, (store.home() / postgres::kUrlFile).string()));
}

Status LeaveFleet(const Path& home) {
  return LastSeen(home).Forget(kFleetEntry);
}

Result<UniqueFd> HoldOffMoves(const Path& home) {
  TRY(MakePrivateFolder(home));
  TRY(MakeDirectories(home / "jobs"));
  return LockPath(home / "jobs", LockMode::kShared);
}

Result<UniqueFd> LockOutServers(const Path& home) {
  const Path folder = home / "jobs";
  TRY(MakeDirectories(folder));
  UniqueFd lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) return Error::FromErrno("open " + folder.string());
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  return Error(Code::kUnavailable,
               "{} is in use, and its ledger cannot be changed for another meanwhile",
               home.string())
      .Hint("stop its `tidegate serve`, `worker` and `mcp` processes first");
}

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
  const auto bytes = ReadFile(moved.url_file, limits::kMiB);
  const auto kept = bytes ? DecodeText(*bytes) : bytes;
  if (!kept || Trim(*kept) != url->secret_text()) TRY(KeepUrl(*url, context.store, moved.url_file));
  TRY(CheckStillInFleet(context.store));
  return moved;
}

}  // namespace tidegate::fleet
