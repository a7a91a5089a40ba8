#pragma once

// Inflating is most of the work of a layer whose archives are cached, and a few large archives are
// most of that. So those are kept inflated, each as
//
//   the bytes | a nonce of 12 bytes | a GMAC of 16, over their id and the bytes
//
// That cache is no more trusted than the archives are. SHA-256 would cost more than inflating
// does; GMAC costs a tenth, and needs only a key that stays in the home.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "core/spool.h"
#include "store/store.h"
#include "verifier/verified_archive.h"

namespace tidegate {

/// Unpacks one build's archives into DeferredBytes, whose ids hold the archives' hashes.
/// Thread-safe.
class Inflater {
 public:
  explicit Inflater(const Store& store);

  /// Its tar data. Fails as Gunzip() does.
  Result<Content> Inflate(const VerifiedArchive& archive);
  /// The entries of a zip, which `fill` writes one after another.
  Result<Content> Unzip(const Hash& zip, std::uint64_t size_bytes, const Filler& fill);
  /// What one of those gave before, if the cache has it whole.
  std::optional<Content> Recall(const std::string& id);

  /// Takes what fits neither in memory nor in the cache.
  Spool& spool() { return spool_; }

 private:
  bool MayCache(std::uint64_t size_bytes);
  Result<Content> InflateAside(const VerifiedArchive& archive);
  Result<Content> Cache(const std::string& id, const Filler& fill) const;

  Path directory_;
  Path staging_;
  Result<std::string> key_;
  Spool spool_;
  std::atomic<std::int64_t> spare_memory_bytes_;
  /// Each cached archive stays open until its layer is written.
  std::atomic<std::int64_t> spare_descriptors_;
};

}  // namespace tidegate
