#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "imagebuild/file_tree.h"

namespace tidegate {

/// An archive's paths lie below the folder of its package, which may itself be nested.
inline constexpr std::size_t kLayerPathDepth = 512;
inline constexpr std::size_t kLayerPathBytes = 8192;

struct LayerEntry {
  std::uint64_t size_bytes() const { return head.size() + tail.size(); }
  Result<std::string> ReadAll() const;

  /// Clean, and never the root.
  std::string path;
  FileTree::Kind kind = FileTree::Kind::kFile;
  std::uint16_t mode = 0;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  /// A file's bytes or a link's target, in the two pieces in which EROFS keeps them.
  Content head;
  Content tail;
};

/// Visits what a layer holds, in the order of names, each directory before its entries.
///
/// The layer is untrusted. Whatever WriteErofs() cannot make is Code::kUnsafeArchive: compression,
/// extended attributes, devices, setuid bits, hard links, and anything out of bounds. All that is
/// visited adds up to no more than the layer's own size.
Status WalkErofs(const Content& layer, const std::function<Status(const LayerEntry&)>& visit);

}  // namespace tidegate
