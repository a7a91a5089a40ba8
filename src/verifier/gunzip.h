#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"
#include "core/spool.h"
#include "store/store.h"
#include "verifier/verified_archive.h"

namespace tidegate {

/// The most that an archive of this size may unpack to before it counts as a bomb.
std::uint64_t UnpackedLimit(std::uint64_t archive_bytes);

/// Unwraps gzip as node-tar does: several members are joined, zeros may follow them, and bytes that
/// are not gzip at all pass unchanged. Checks each CRC. Fails with Code::kUnsafeArchive.
Status Gunzip(std::string_view compressed, const Sink& sink);

// Inflating is most of the work of a build whose archives are cached, and a few large archives are
// most of that. So those are kept inflated, each as
//
//   the tar data | a nonce of 12 bytes | a GMAC of 16, over the archive's hash and the tar data
//
// That cache is no more trusted than the archives are. SHA-256 would cost more than inflating
// does; GMAC costs a tenth, and needs only a key that stays in the home.

/// Turns one build's archives into tar data. Thread-safe.
class Inflater {
 public:
  /// `spool` takes what fits neither in memory nor in the cache.
  Inflater(const Store& store, Spool& spool);

  /// Fails as Gunzip() does.
  Result<Content> Inflate(const VerifiedArchive& archive);

 private:
  std::optional<Content> Recall(const Hash& archive) const;
  Result<Content> InflateIntoCache(const VerifiedArchive& archive) const;

  Path directory_;
  Path staging_;
  Result<std::string> key_;
  Spool& spool_;
  std::atomic<std::int64_t> spare_memory_bytes_;
  /// Each cached archive stays open until the layer is written.
  std::atomic<std::int64_t> spare_descriptors_;
};

}  // namespace tidegate
