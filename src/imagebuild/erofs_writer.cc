#include "imagebuild/erofs_writer.h"

#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "core/limits.h"
#include "imagebuild/erofs_layout.h"

namespace tidegate {
namespace erofs {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint32_t kMagic = 0xE0F5E1E2;

template <typename T>
void Store(std::string& record, std::size_t offset, std::uint64_t value) {
  const auto narrow = static_cast<T>(value);
  assert(narrow == value && offset + sizeof narrow <= record.size());
  std::memcpy(&record[offset], &narrow, sizeof narrow);
}

std::uint64_t NidOf(const Inode& inode) {
  return inode.offset / kSlotBytes;
}

struct TypeCodes {
  std::uint16_t mode;
  std::uint8_t dirent;
};

TypeCodes TypeCodesOf(const FileTree& node) {
  if (node.is_file()) return {S_IFREG, 1};
  return node.is_directory() ? TypeCodes{S_IFDIR, 2} : TypeCodes{S_IFLNK, 7};
}

/// The UUID stays zero, as do the start of the inodes and all feature flags.
std::string EncodeSuperblock(const Layout& layout) {
  std::string record(kSuperblockBytes, '\0');
  Store<std::uint32_t>(record, 0, kMagic);
  Store<std::uint8_t>(record, 12, std::countr_zero(kBlockBytes));
  Store<std::uint16_t>(record, 14, NidOf(layout.inodes.front()));
  Store<std::uint64_t>(record, 16, layout.inodes.size());
  Store<std::uint64_t>(record, 24, kImageFileTime);
  Store<std::uint32_t>(record, 36, layout.total_blocks);
  return record;
}

std::string EncodeInode(const Inode& inode, std::size_t serial, std::uint16_t owner) {
  constexpr std::uint16_t kExtended = 1;
  constexpr std::uint16_t kTailInline = 2 << 1;
  std::string record(inode.HeaderBytes(), '\0');
  Store<std::uint16_t>(
      record, 0, (inode.IsExtended() ? kExtended : 0) | (inode.tail_bytes > 0 ? kTailInline : 0));
  Store<std::uint16_t>(record, 4, TypeCodesOf(*inode.node).mode | inode.node->mode());
  Store<std::uint32_t>(record, 16, inode.first_block);
  Store<std::uint32_t>(record, 20, serial);
  if (inode.IsExtended()) {
    Store<std::uint64_t>(record, 8, inode.size_bytes);
    Store<std::uint32_t>(record, 24, owner);
    Store<std::uint32_t>(record, 28, owner);
    Store<std::uint64_t>(record, 32, kImageFileTime);
    Store<std::uint32_t>(record, 44, inode.link_count);
  } else {
    Store<std::uint16_t>(record, 6, inode.link_count);
    Store<std::uint32_t>(record, 8, inode.size_bytes);
    Store<std::uint16_t>(record, 24, owner);
    Store<std::uint16_t>(record, 26, owner);
  }
  return record;
}

/// Each block holds its fixed-size entries, then their names end to end.
std::string EncodeDirectory(const Inode& directory, const Layout& layout) {
  std::string blocks;
  for (std::size_t number = 0; const std::vector<Dirent>& dirents : directory.dirent_blocks) {
    std::string block(dirents.size() * kDirentBytes, '\0');
    for (std::size_t offset = 0; const Dirent& dirent : dirents) {
      const Inode& inode = layout.inodes[dirent.inode];
      Store<std::uint64_t>(block, offset, NidOf(inode));
      Store<std::uint16_t>(block, offset + 8, block.size());
      Store<std::uint8_t>(block, offset + 10, TypeCodesOf(*inode.node).dirent);
      block += dirent.name;
      offset += kDirentBytes;
    }
    blocks.resize(number++ * kBlockBytes);
    blocks += block;
  }
  assert(blocks.size() == directory.size_bytes);
  return blocks;
}

Content BodyOf(const Inode& inode, const Layout& layout) {
  return inode.node->is_directory() ? Content(EncodeDirectory(inode, layout))
                                    : inode.node->content();
}

/// Gathers pieces at rising offsets into large writes, with zeros between them.
class Output {
 public:
  explicit Output(const Sink& sink) : sink_(sink), buffer_(limits::kMiB / 2, '\0') {}

  Status WriteAt(std::uint64_t offset, std::string_view bytes) {
    TRY(SkipTo(offset));
    return Fill(bytes.size(), [&](std::uint64_t done, std::span<char> room) {
      bytes.copy(room.data(), room.size(), done);
      return Status(Ok{});
    });
  }

  Status WriteAt(std::uint64_t offset, const Content& content) {
    TRY(SkipTo(offset));
    return Fill(content.size(), [&](std::uint64_t done, std::span<char> room) {
      return content.ReadAt(done, room);
    });
  }

  Status FinishAt(std::uint64_t size_bytes) {
    TRY(SkipTo(size_bytes));
    return sink_({buffer_.data(), position_ % buffer_.size()});
  }

 private:
  Status SkipTo(std::uint64_t offset) {
    assert(offset >= position_);
    return Fill(offset - position_, [](std::uint64_t /*done*/, std::span<char> room) {
      std::ranges::fill(room, '\0');
      return Status(Ok{});
    });
  }

  template <typename Source>
  Status Fill(std::uint64_t size_bytes, const Source& source) {
    for (std::uint64_t done = 0; done < size_bytes;) {
      const std::size_t used = position_ % buffer_.size();
      const std::span room(&buffer_[used], std::min(size_bytes - done, buffer_.size() - used));
      TRY(source(done, room));
      done += room.size();
      position_ += room.size();
      if (position_ % buffer_.size() == 0) TRY(sink_(buffer_));
    }
    return Ok{};
  }

  const Sink& sink_;
  std::string buffer_;
  std::uint64_t position_ = 0;
};

Status Write(const Layout& layout, std::uint16_t owner, Output output) {
  TRY(output.WriteAt(kSuperblockOffset, EncodeSuperblock(layout)));

  std::vector<const Inode*> by_offset;
  by_offset.reserve(layout.inodes.size());
  for (const Inode& inode : layout.inodes) by_offset.push_back(&inode);
  std::ranges::sort(by_offset, {}, &Inode::offset);
  for (const Inode* inode : by_offset) {
    const std::size_t serial = inode - layout.inodes.data() + 1;
    TRY(output.WriteAt(inode->offset, EncodeInode(*inode, serial, owner)));
    TRY(output.WriteAt(inode->offset + inode->HeaderBytes(),
                       BodyOf(*inode, layout).Slice(inode->BytesInBlocks(), inode->tail_bytes)));
  }

  for (const Inode& inode : layout.inodes) {
    if (inode.BytesInBlocks() == 0) continue;
    TRY(output.WriteAt(inode.first_block * kBlockBytes,
                       BodyOf(inode, layout).Slice(0, inode.BytesInBlocks())));
  }
  return output.FinishAt(layout.total_blocks * kBlockBytes);
}

}  // namespace
}  // namespace erofs

Status WriteErofs(const FileTree& root, std::uint16_t owner, const Sink& sink) {
  return erofs::Write(erofs::Layout::Plan(root), owner, erofs::Output(sink));
}

Result<UniqueFd> WriteScratchErofs(const FileTree& root, std::uint16_t owner,
                                   const Path& directory) {
  UniqueFd file = TRY(CreateScratchFile(directory));
  TRY(WriteErofs(root, owner, [&](std::string_view piece) {
    return WriteAll(file.get(), piece).While(directory.native());
  }));
  return file;
}

}  // namespace tidegate
