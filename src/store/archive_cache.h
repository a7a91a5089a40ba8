#pragma once

#include <optional>
#include <string>

#include "core/file.h"
#include "core/hash.h"

namespace tidegate {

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
