#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/content.h"
#include "core/digest.h"
#include "core/file.h"

namespace tidegate {

class SharedBlobs;

struct Blob {
  Digest digest;
  std::uint64_t size_bytes = 0;
  bool operator==(const Blob&) const = default;
};

/// Files named by their SHA-256. Writes are atomic and durable. Every read is checked, and fails
/// with Code::kIntegrity if the bytes have changed, or Code::kNotFound if they are gone.
class BlobStore {
 public:
  BlobStore(Path directory, Path staging, std::shared_ptr<SharedBlobs> shared = {})
      : directory_(std::move(directory)),
        staging_(std::move(staging)),
        shared_(std::move(shared)) {}

  /// Stores all that `produce` passes to its sink, replacing a damaged copy if there is one.
  Result<Blob> Write(const std::function<Status(const Sink&)>& produce) const;
  Result<Blob> Put(std::string_view content) const;

  /// Hashes the file that it opened, so that swapping the path afterwards changes nothing.
  Result<UniqueFd> Open(const Digest& digest) const;
  Result<Content> OpenContent(const Digest& digest) const;
  Result<std::string> Read(const Digest& digest) const;
  /// Finds a blob without reading it.
  Result<Blob> Stat(const Digest& digest) const;

  Path PathOf(const Digest& digest) const { return directory_ / digest.Hex(); }
  const Path& directory() const { return directory_; }

 private:
  Path directory_;
  Path staging_;
  std::shared_ptr<SharedBlobs> shared_;
};

/// Downloaded archives, under the hash that pins them, so that a lockfile finds them with no index.
/// Nothing here is trusted: whoever takes an archive out verifies it again.
class ArchiveCache {
 public:
  ArchiveCache(Path directory, Path staging)
      : directory_(std::move(directory)), staging_(std::move(staging)) {}

  std::optional<std::string> Get(const Hash& hash) const;
  Status Put(const Hash& hash, std::string_view bytes) const;

  Path PathOf(const Hash& hash) const { return directory_ / NameOf(hash.algorithm()) / hash.Hex(); }
  const Path& directory() const { return directory_; }

 private:
  Path directory_;
  Path staging_;
};

}  // namespace tidegate
