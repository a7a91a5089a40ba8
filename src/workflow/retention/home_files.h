#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "store/store.h"

namespace tidegate {

enum class HomePart : std::uint8_t {
  kImages,
  /// Blobs that no image holds.
  kOtherBlobs,
  kArchives,
  kMetadata,
  kSnapshots,
  kTemporary,
  kLedger,
  kFeeds,
  kWorkspaces,
};

inline constexpr auto kHomePartNames =
    std::to_array<std::string_view>({"images", "other-blobs", "archives", "metadata", "snapshots",
                                     "temporary", "ledger", "feeds", "workspaces"});

/// A file, or a folder that is of use only as a whole.
struct HomeFile {
  Path path;
  HomePart part = HomePart::kOtherBlobs;
  /// On the disk, so without a sparse file's holes.
  std::uint64_t size_bytes = 0;
  /// When it was last read or written. Most filesystems note a read once a day.
  Timestamp used_at = 0;
};

/// Walks all of the home that is tidegate's, and opens no file. Every blob is given as kOtherBlobs.
/// The ledger counts without its free pages, which it fills before it grows.
Result<std::vector<HomeFile>> ListHomeFiles(const Store& store);

std::uint64_t TotalSizeOf(const std::vector<HomeFile>& files);

}  // namespace tidegate
