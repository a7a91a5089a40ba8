#pragma once

#include <vector>

#include "core/spool.h"
#include "verifier/tar.h"
#include "verifier/verified_archive.h"

namespace tidegate::debian {

/// What a verified .deb would install. Its maintainer scripts are never read.
class DebArchive {
 public:
  /// File contents go to `spool`. Fails with Code::kUnsafeArchive.
  static Result<DebArchive> Inspect(const VerifiedArchive& archive, Spool& spool);

  /// Files, directories and symbolic links, with clean paths that are not empty. A hard link has
  /// become a file, and devices are left out.
  const std::vector<TarEntry>& entries() const { return entries_; }

 private:
  explicit DebArchive(std::vector<TarEntry> entries) : entries_(std::move(entries)) {}

  std::vector<TarEntry> entries_;
};

}  // namespace tidegate::debian
