#include "store/blob_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/atomic_file.h"
#include "core/background_hasher.h"
#include "core/limits.h"
#include "store/shared_blobs.h"

namespace tidegate {

Result<Blob> BlobStore::Write(const std::function<Status(const Sink&)>& produce) const {
  AtomicFile file = TRY(AtomicFile::Create(staging_));
  BackgroundHasher hasher;
  std::uint64_t size_bytes = 0;
  TRY(produce([&](std::string_view piece) -> Status {
    size_bytes += piece.size();
    hasher.Update(piece);
    TRY(file.Write(piece));
    // Lets the disk work while we produce more, which leaves little for the final fsync.
    if (piece.size() >= limits::kMiB) sync_file_range(file.fd(), 0, 0, SYNC_FILE_RANGE_WRITE);
    return Ok{};
  }));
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

}  // namespace tidegate
