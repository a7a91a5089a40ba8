#include "imagebuild/oci/erofs_reader.h"

#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <vector>

#include "core/limits.h"
#include "core/tree_path.h"
#include "imagebuild/erofs_layout.h"

namespace tidegate {
namespace erofs {
namespace {

template <typename T>
T Load(std::string_view record, std::size_t offset) {
  T value{};
  record.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

Error Malformed(std::string_view what) {
  return Error(Code::kUnsafeArchive, "the layer is not one that tidegate writes: {}", what)
      .Hint("do not use the image; build it again from its project");
}

struct Child {
  std::string name;
  std::uint64_t nid;
};

/// A block holds its fixed-size entries, then their names end to end, then zeros.
Status ReadDirents(std::string_view block, std::vector<Child>& children) {
  const std::size_t names_start = block.size() < kDirentBytes ? 0 : Load<std::uint16_t>(block, 8);
  if (names_start == 0 || names_start % kDirentBytes != 0 || names_start >= block.size()) {
    return Malformed("a directory's entries are out of bounds");
  }
  for (std::size_t at = 0; at < names_start; at += kDirentBytes) {
    const std::size_t start = Load<std::uint16_t>(block, at + 8);
    const std::size_t end = at + kDirentBytes < names_start
                                ? Load<std::uint16_t>(block, at + kDirentBytes + 8)
                                : std::min(block.find('\0', start), block.size());
    if (start >= end || end > block.size()) return Malformed("a name is out of bounds");
    const std::string_view name = block.substr(start, end - start);
    if (name.size() > limits::kFileNameBytes || name.find('/') != std::string_view::npos ||
        name.find('\0') != std::string_view::npos ||
        (!children.empty() && name <= children.back().name)) {
      return Malformed("a name is invalid, repeated or out of order");
    }
    children.push_back({std::string(name), Load<std::uint64_t>(block, at)});
  }
  return Ok{};
}

Result<std::vector<Child>> ChildrenOf(const LayerEntry& directory) {
  std::vector<Child> children;
  for (const Content& part : {directory.head, directory.tail}) {
    for (std::uint64_t at = 0; at < part.size(); at += kBlockBytes) {
      const std::string block =
          TRY(part.Slice(at, std::min(kBlockBytes, part.size() - at)).ReadAll());
      TRY(ReadDirents(block, children));
    }
  }
  return children;
}

Result<FileTree::Kind> KindOf(std::uint16_t mode) {
  if ((mode & (S_ISUID | S_ISGID)) != 0) return Malformed("a file is setuid or setgid");
  if (S_ISREG(mode)) return FileTree::Kind::kFile;
  if (S_ISDIR(mode)) return FileTree::Kind::kDirectory;
  if (S_ISLNK(mode)) return FileTree::Kind::kSymlink;
  return Malformed("it holds a device, a socket or a pipe");
}

class Walker {
 public:
  Walker(const Content& layer, const std::function<Status(const LayerEntry&)>& visit)
      : layer_(layer), visit_(visit), unclaimed_bytes_(layer.size()) {}

  Status Run() {
    constexpr std::uint32_t kErofsMagic = 0xE0F5E1E2;
    const std::string super = TRY(TRY(Range(kSuperblockOffset, kSuperblockBytes)).ReadAll());
    // From byte 40 on lie the start of the inodes, and all that switches a feature on.
    if (Load<std::uint32_t>(super, 0) != kErofsMagic || Load<std::uint32_t>(super, 8) != 0 ||
        Load<std::uint16_t>(super, 12) != std::countr_zero(kBlockBytes) ||
        Load<std::uint32_t>(super, 36) * kBlockBytes != layer_.size() ||
        super.find_first_not_of('\0', 40) != std::string::npos) {
      return Malformed("its superblock is wrong");
    }
    const std::uint64_t nid = Load<std::uint16_t>(super, 14);
    const LayerEntry root = TRY(ReadInode(nid));
    if (root.kind != FileTree::Kind::kDirectory) return Malformed("its root is not a directory");
    return Descend(root, nid, nid, 1);
  }

 private:
  Result<Content> Range(std::uint64_t offset, std::uint64_t size_bytes) {
    if (size_bytes == 0) return Content();
    if (offset > layer_.size() || size_bytes > layer_.size() - offset) {
      return Malformed("it points past its end");
    }
    // Files that shared their bytes could make a tar of any size.
    if (size_bytes > unclaimed_bytes_) return Malformed("its files overlap");
    unclaimed_bytes_ -= size_bytes;
    return layer_.Slice(offset, size_bytes);
  }

  Result<LayerEntry> ReadInode(std::uint64_t nid) {
    constexpr std::uint16_t kExtended = 1;
    constexpr std::uint16_t kTailInline = 2 << 1;
    if (nid >= layer_.size() / kSlotBytes || !seen_.insert(nid).second) {
      return Malformed("an inode is out of bounds, or has two names");
    }
    const std::uint64_t offset = nid * kSlotBytes;
    std::string record = TRY(TRY(Range(offset, kSlotBytes)).ReadAll());
    const auto format = Load<std::uint16_t>(record, 0);
    if ((format & ~(kExtended | kTailInline)) != 0 || Load<std::uint16_t>(record, 2) != 0) {
      return Malformed("a file is compressed, or has extended attributes");
    }
    const auto mode = Load<std::uint16_t>(record, 4);
    LayerEntry entry;
    entry.kind = TRY(KindOf(mode));
    entry.mode = mode & 01777;
    std::uint64_t size_bytes = Load<std::uint32_t>(record, 8);
    entry.uid = Load<std::uint16_t>(record, 24);
    entry.gid = Load<std::uint16_t>(record, 26);
    if ((format & kExtended) != 0) {
      record += TRY(TRY(Range(offset + kSlotBytes, kSlotBytes)).ReadAll());
      size_bytes = Load<std::uint64_t>(record, 8);
      entry.uid = Load<std::uint32_t>(record, 24);
      entry.gid = Load<std::uint32_t>(record, 28);
    }
    const bool has_tail = (format & kTailInline) != 0;
    const std::uint64_t tail_bytes = has_tail ? size_bytes % kBlockBytes : 0;
    if ((has_tail && tail_bytes == 0) ||
        (offset % kBlockBytes) + record.size() + tail_bytes > kBlockBytes) {
      return Malformed("an inode crosses a block");
    }
    if (entry.kind == FileTree::Kind::kSymlink && (size_bytes == 0 || size_bytes >= kBlockBytes)) {
      return Malformed("a link is empty or too long");
    }
    entry.head = TRY(Range(Load<std::uint32_t>(record, 16) * kBlockBytes, size_bytes - tail_bytes));
    entry.tail = TRY(Range(offset + record.size(), tail_bytes));
    // A tar reader would end the target there, or find none.
    if (entry.kind == FileTree::Kind::kSymlink &&
        TRY(entry.ReadAll()).find('\0') != std::string::npos)
      return Malformed("a link holds a NUL byte");
    return entry;
  }

  Status Descend(const LayerEntry& directory, std::uint64_t self, std::uint64_t parent,
                 std::size_t depth) {
    for (const auto& [name, nid] : TRY(ChildrenOf(directory))) {
      if (name == "." || name == "..") {
        if (nid == (name == "." ? self : parent)) continue;
        return Malformed("'.' or '..' leads elsewhere");
      }
      LayerEntry entry = TRY(ReadInode(nid));
      entry.path = JoinPath(directory.path, name);
      if (depth > kLayerPathDepth || entry.path.size() > kLayerPathBytes) {
        return Malformed("a path is too deep or too long");
      }
      TRY(visit_(entry));
      if (entry.kind == FileTree::Kind::kDirectory) TRY(Descend(entry, nid, self, depth + 1));
    }
    return Ok{};
  }

  const Content& layer_;
  const std::function<Status(const LayerEntry&)>& visit_;
  std::uint64_t unclaimed_bytes_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace
}  // namespace erofs

Result<std::string> LayerEntry::ReadAll() const {
  const std::string start = TRY(head.ReadAll());
  return start + TRY(tail.ReadAll());
}

Status WalkErofs(const Content& layer, const std::function<Status(const LayerEntry&)>& visit) {
  return erofs::Walker(layer, visit).Run();
}

}  // namespace tidegate
