#include "store/shared_blobs.h"

#include "core/timestamp.h"
#include "store/database.h"

namespace tidegate {
namespace {

/// Far longer than a build takes from sharing a blob to naming it.
constexpr std::int64_t kUnnamedGraceSeconds = kSecondsPerDay;

}  // namespace

Result<std::optional<Blob>> SharedBlobs::Listed(const Digest& digest) const {
  const std::vector<Row> rows = TRY(
      ledger_.Query("SELECT size_bytes FROM shared_blobs WHERE digest = ?", {digest.ToString()}));
  if (rows.empty()) return std::nullopt;
  return Blob{digest, static_cast<std::uint64_t>(rows.front().Integer(0))};
}

Status SharedBlobs::Download(const Blob& blob) const {
  const Error altered(Code::kIntegrity, "other bytes arrived");
  std::optional<AtomicFile> file;
  std::optional<Hasher> hasher;
  std::uint64_t size_bytes = 0;
  TRY(remote_->Get(blob, [&]() -> Result<Sink> {
    AtomicFile& fresh = file.emplace(TRY(AtomicFile::Create(staging_)));
    Hasher& hashing = hasher.emplace();
    size_bytes = 0;
    return Sink([&](std::string_view piece) -> Status {
      size_bytes += piece.size();
      if (size_bytes > blob.size_bytes) return altered;
      hashing.Update(piece);
      return fresh.Write(piece);
    });
  }));
  if (!file || !hasher || Digest(hasher->Finish()) != blob.digest) return altered;
  return file->Commit(own_.PathOf(blob.digest), Durability::kDurable);
}

Status SharedBlobs::Fetch(const Digest& digest) const {
  if (Exists(own_.PathOf(digest))) return Ok{};
  const std::optional<Blob> blob = TRY(Listed(digest));
  if (!blob) return Error(Code::kNotFound, "the fleet has no blob {}", digest.ToString());
  Status downloaded = Download(*blob);
  if (!downloaded.FailedWith(Code::kIntegrity)) return std::move(downloaded).While(remote_->Name());
  return Error(Code::kIntegrity, "{} has been altered in {}", digest.ToString(), remote_->Name())
      .Hint("find out who can write to the registry's storage, delete that blob, and build again");
}

Status SharedBlobs::Share(const Digest& digest) const {
  const std::string name = digest.ToString();
  // This waits for a collector that is releasing the blob, and keeps later ones from it.
  TRY(ledger_.Execute(
      fmt::format("UPDATE shared_blobs SET wanted_at = {} WHERE digest = ?", ledger_.ClockSql()),
      {name}));
  const std::optional<Blob> listed = TRY(Listed(digest));
  if (listed && TRY(remote_->Has(*listed).While(remote_->Name()))) return Ok{};

  const Content content = TRY(own_.OpenContent(digest));
  TRY(remote_->Put({digest, content.size()}, content).While(remote_->Name()));
  return ledger_.Execute(
      fmt::format("INSERT INTO shared_blobs VALUES (?, ?, {}) ON CONFLICT DO NOTHING",
                  ledger_.ClockSql()),
      {name, static_cast<std::int64_t>(content.size())});
}

Status SharedBlobs::ReleaseAllBut(const std::set<std::string>& kept) const {
  const std::string is_unused =
      fmt::format("wanted_at < {} - {}", ledger_.ClockSql(), kUnnamedGraceSeconds);
  for (const Row& row :
       TRY(ledger_.Query("SELECT digest, size_bytes FROM shared_blobs WHERE " + is_unused))) {
    const Blob blob{TRY(Digest::Parse(row.Text(0))), static_cast<std::uint64_t>(row.Integer(1))};
    if (kept.contains(blob.digest.Hex())) continue;
    // The row goes even if the remote fails: otherwise it could list a blob that is gone.
    Status released = Ok{};
    TRY(ledger_.Transaction(Durability::kDurable, [&]() -> Status {
      const std::vector<Row> deleted = TRY(ledger_.Query(
          "DELETE FROM shared_blobs WHERE digest = ? AND " + is_unused + " RETURNING digest",
          {row.Text(0)}));
      if (!deleted.empty()) released = remote_->Release(blob).While(remote_->Name());
      return Ok{};
    }));
    TRY(std::move(released));
  }
  return Ok{};
}

}  // namespace tidegate
