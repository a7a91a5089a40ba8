#include "store/blob_store.h"

#include <unistd.h>

#include <chrono>
#include <future>

#include "core/atomic_file.h"
#include "core/background_hasher.h"
#include "core/limits.h"
#include "store/shared_blobs.h"

namespace tidegate {
namespace {

/// Has the disk take a file while more of it is written, which leaves little for the last sync.
class BackgroundSync {
 public:
  explicit BackgroundSync(int fd) : fd_(fd) {}

  /// Starts another sync, unless one is still under way.
  Status Nudge() {
    if (running_.valid() && running_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return Ok{};
    TRY(Wait());
    running_ = std::async(std::launch::async, [fd = fd_]() -> Status {
      if (fdatasync(fd) != 0) return Error::FromErrno("write to the disk");
      return Ok{};
    });
    return Ok{};
  }

  /// The kernel reports a failed write only once, so the last sync would not show it.
  Status Wait() { return running_.valid() ? running_.get() : Ok{}; }

 private:
  int fd_;
  std::future<Status> running_;
};

}  // namespace

Result<Blob> BlobStore::Write(const std::function<Status(const Sink&)>& produce) const {
  AtomicFile file = TRY(AtomicFile::Create(staging_));
  BackgroundHasher hasher;
  BackgroundSync sync(file.fd());
  std::uint64_t size_bytes = 0;
  TRY(produce([&](std::string_view piece) -> Status {
    constexpr std::uint64_t kSyncedBytes = 4 * limits::kMiB;
    size_bytes += piece.size();
    hasher.Update(piece);
    TRY(file.Write(piece));
    return size_bytes % kSyncedBytes < piece.size() ? sync.Nudge() : Ok{};
  }));
  TRY(sync.Wait());
  Blob blob{Digest(hasher.Finish()), size_bytes};
  TRY(file.Commit(PathOf(blob.digest), Durability::kDurable));
  if (shared_) TRY(shared_->Share(blob.digest));
  return blob;
}

Result<Blob> BlobStore::Put(std::string_view content) const {
  return Write([&](const Sink& sink) { return sink(content); });
}

Result<UniqueFd> BlobStore::Open(const Digest& digest) const {
  if (shared_) TRY(shared_->Fetch(digest));
  UniqueFd file = TRY(OpenFile(PathOf(digest)));
  Hasher hasher;
  TRY(ReadToEnd(file.get(), [&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  if (const Digest found(hasher.Finish()); found != digest) {
    return Error(Code::kIntegrity, "{} has changed since it was stored: it now hashes to {}",
                 PathOf(digest).string(), found.ToString());
  }
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

Result<Content> BlobStore::OpenContent(const Digest& digest) const {
  return Content::OfWholeFile(TRY(Open(digest)));
}

Result<std::string> BlobStore::Read(const Digest& digest) const {
  return TRY(OpenContent(digest)).ReadAll();
}

Result<Blob> BlobStore::Stat(const Digest& digest) const {
  if (shared_) TRY(shared_->Fetch(digest));
  const UniqueFd file = TRY(OpenFile(PathOf(digest)));
  const std::uint64_t size_bytes = TRY(FileSize(file.get()));
  return Blob{digest, size_bytes};
}

std::optional<std::string> ArchiveCache::Get(const Hash& hash) const {
  Result<std::string> bytes = ReadFile(PathOf(hash), limits::kArchiveBytes);
  if (!bytes) return std::nullopt;
  return *std::move(bytes);
}

Status ArchiveCache::Put(const Hash& hash, std::string_view bytes) const {
  return WriteCacheFile(PathOf(hash), bytes, staging_);
}

}  // namespace tidegate
