#include "imagebuild/erofs_layout.h"

#include <algorithm>
#include <array>

namespace tidegate::erofs {
namespace {

constexpr std::uint64_t kSlotsPerBlock = kBlockBytes / kSlotBytes;

std::uint64_t DivideRoundingUp(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit;
}

/// No entry may cross a block, and the kernel searches them in byte order, "." and ".." included.
void PackDirents(std::vector<Dirent> dirents, Inode& directory) {
  std::ranges::sort(dirents, {}, &Dirent::name);
  std::uint64_t used_bytes = kBlockBytes;
  for (const Dirent& dirent : dirents) {
    const std::uint64_t needed_bytes = kDirentBytes + dirent.name.size();
    if (used_bytes + needed_bytes > kBlockBytes) {
      directory.dirent_blocks.emplace_back();
      used_bytes = 0;
    }
    directory.dirent_blocks.back().push_back(dirent);
    used_bytes += needed_bytes;
  }
  directory.size_bytes = ((directory.dirent_blocks.size() - 1) * kBlockBytes) + used_bytes;
}

std::size_t AddInodes(const FileTree& node, std::size_t parent, std::vector<Inode>& inodes) {
  const std::size_t self = inodes.size();
  inodes.push_back({.node = &node, .size_bytes = node.content().size()});
  if (!node.is_directory()) return self;

  std::vector<Dirent> dirents = {{".", self}, {"..", parent}};
  std::uint32_t link_count = 2;
  for (const auto& [name, child] : node.children()) {
    dirents.push_back({name, AddInodes(child, self, inodes)});
    if (child.is_directory()) ++link_count;
  }
  inodes[self].link_count = link_count;
  PackDirents(std::move(dirents), inodes[self]);
  return self;
}

/// Puts each inode in the fullest block that still has room, since none may cross a block.
class SlotAllocator {
 public:
  SlotAllocator() { KeepGap(kSuperblockOffset + kSuperblockBytes); }

  std::uint64_t Allocate(std::uint64_t size_bytes) {
    const std::uint64_t slots = DivideRoundingUp(size_bytes, kSlotBytes);
    auto* gaps = std::find_if(gaps_by_slots_.begin() + slots, gaps_by_slots_.end(),
                              [](const auto& offsets) { return !offsets.empty(); });
    std::uint64_t offset = blocks_ * kBlockBytes;
    if (gaps == gaps_by_slots_.end()) {
      ++blocks_;
    } else {
      offset = gaps->back();
      gaps->pop_back();
    }
    KeepGap(offset + (slots * kSlotBytes));
    return offset;
  }

  std::uint64_t blocks() const { return blocks_; }

 private:
  /// The gap runs from `offset` to the end of its block.
  void KeepGap(std::uint64_t offset) {
    if (const std::uint64_t used_bytes = offset % kBlockBytes; used_bytes != 0) {
      gaps_by_slots_[(kBlockBytes - used_bytes) / kSlotBytes].push_back(offset);
    }
  }

  std::array<std::vector<std::uint64_t>, kSlotsPerBlock> gaps_by_slots_;
  std::uint64_t blocks_ = 1;
};

}  // namespace

Layout Layout::Plan(const FileTree& root) {
  Layout layout;
  AddInodes(root, 0, layout.inodes);

  SlotAllocator slots;
  for (Inode& inode : layout.inodes) {
    const std::uint64_t tail_bytes = inode.size_bytes % kBlockBytes;
    if (inode.HeaderBytes() + tail_bytes <= kBlockBytes) inode.tail_bytes = tail_bytes;
    inode.offset = slots.Allocate(inode.HeaderBytes() + inode.tail_bytes);
  }
  layout.total_blocks = slots.blocks();
  for (Inode& inode : layout.inodes) {
    if (inode.BytesInBlocks() == 0) continue;
    inode.first_block = layout.total_blocks;
    layout.total_blocks += DivideRoundingUp(inode.BytesInBlocks(), kBlockBytes);
  }
  return layout;
}

}  // namespace tidegate::erofs
