#include "store/archive_cache.h"

#include "core/atomic_file.h"
#include "core/limits.h"

namespace tidegate {

std::optional<std::string> ArchiveCache::Get(const Hash& hash) const {
  Result<std::string> bytes = ReadFile(PathOf(hash), limits::kArchiveBytes);
  if (!bytes) return std::nullopt;
  return *std::move(bytes);
}

Status ArchiveCache::Put(const Hash& hash, std::string_view bytes) const {
  return WriteCacheFile(PathOf(hash), bytes, staging_);
}

}  // namespace tidegate
