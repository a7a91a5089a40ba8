#pragma once

#include <vector>

#include "core/digest.h"
#include "core/limits.h"
#include "core/spool.h"
#include "verifier/tar.h"
#include "verifier/verified_archive.h"

/// Bounds on a base image; docs/reference/limits.md lists them for users.
namespace tidegate::limits {

inline constexpr std::size_t kBaseLayers = 128;
/// Of all its layers as they are fetched, again once they are inflated, and again once they are
/// flattened, where each hard link is a copy.
inline constexpr std::uint64_t kBaseBytes = 16 * kGiB;
inline constexpr std::size_t kBaseEntries = 1'000'000;
inline constexpr std::uint64_t kBaseConfigBytes = 8 * kMiB;

}  // namespace tidegate::limits

namespace tidegate {

/// One tar layer of a container image, which matched both its manifest and its config.
class LayerArchive {
 public:
  /// Inflates gzip or zstd into `spool`, to at most `room_bytes`. The tar is parsed only if it
  /// hashes to `diff_id`. Fails with Code::kIntegrity or Code::kUnsafeArchive.
  static Result<LayerArchive> Inspect(const VerifiedFile& blob, const Digest& diff_id,
                                      std::uint64_t room_bytes, Spool& spool);

  /// In stored order. Paths, and the targets of hard links, are clean, and no path is the root.
  const std::vector<TarEntry>& entries() const { return entries_; }
  std::uint64_t size_bytes() const { return size_bytes_; }

 private:
  LayerArchive(std::vector<TarEntry> entries, std::uint64_t size_bytes)
      : entries_(std::move(entries)), size_bytes_(size_bytes) {}

  std::vector<TarEntry> entries_;
  std::uint64_t size_bytes_;
};

}  // namespace tidegate
