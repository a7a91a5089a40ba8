#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/spool.h"
#include "verifier/tar.h"
#include "verifier/verified_archive.h"

namespace tidegate::debian {

/// The text of "control", "postinst" and the like, by name.
using ControlFiles = std::map<std::string, std::string, std::less<>>;

/// What a verified .deb would install.
class DebArchive {
 public:
  /// File contents go to `spool`. Fails with Code::kUnsafeArchive.
  static Result<DebArchive> Inspect(const VerifiedArchive& archive, Spool& spool);

  /// Files, directories and symbolic links, with clean paths that are not empty. A hard link has
  /// become a file, and devices are left out.
  const std::vector<TarEntry>& entries() const { return entries_; }
  /// Inflated at each call, since most builds never ask.
  Result<ControlFiles> ReadControl() const;

 private:
  DebArchive() = default;

  std::vector<TarEntry> entries_;
  std::string packed_control_;
};

}  // namespace tidegate::debian
