#pragma once

// Decides where everything goes in an EROFS image before a byte is written, so that the image can
// be written, and hashed, in one pass from start to end.
//
//   block 0 ...      the superblock at byte 1024, then inodes, each followed by its inlined tail
//   then             the whole blocks of each directory and file, in the tree's order
//
// There is no compression, and no extended attribute: sandboxes then share the host's page cache,
// and the bytes depend on the tree alone, not on a compressor's version. Released images depend on
// this layout for their digests.

#include <cstdint>
#include <string_view>
#include <vector>

#include "imagebuild/file_tree.h"

namespace tidegate::erofs {

inline constexpr std::uint64_t kBlockBytes = 4096;
inline constexpr std::uint64_t kSuperblockOffset = 1024;
inline constexpr std::uint64_t kSuperblockBytes = 128;
/// An inode's number is its offset in these units.
inline constexpr std::uint64_t kSlotBytes = 32;
inline constexpr std::uint64_t kDirentBytes = 12;

struct Dirent {
  std::string_view name;
  /// Into Layout::inodes.
  std::size_t inode;
};

struct Inode {
  /// The compact form has 32 bits for the size and 16 for the link count.
  bool IsExtended() const { return size_bytes > UINT32_MAX || link_count > UINT16_MAX; }
  std::uint64_t HeaderBytes() const { return IsExtended() ? 2 * kSlotBytes : kSlotBytes; }
  std::uint64_t BytesInBlocks() const { return size_bytes - tail_bytes; }

  const FileTree* node = nullptr;
  /// For a directory, the entries of each of its blocks.
  std::vector<std::vector<Dirent>> dirent_blocks;
  std::uint32_t link_count = 1;
  std::uint64_t size_bytes = 0;
  /// How much of the end is stored right behind the inode.
  std::uint64_t tail_bytes = 0;
  std::uint64_t offset = 0;
  std::uint64_t first_block = 0;
};

struct Layout {
  /// Points into `root`, which must outlive it.
  static Layout Plan(const FileTree& root);

  /// The root comes first.
  std::vector<Inode> inodes;
  std::uint64_t total_blocks = 0;
};

}  // namespace tidegate::erofs
