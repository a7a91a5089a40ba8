#pragma once

#include "imagebuild/file_tree.h"
#include "store/store.h"

namespace tidegate {

inline constexpr std::uint16_t kRootUid = 0;

struct CachedLayer {
  Blob blob;
  std::string notes;
};

/// The layer that was stored under `key`, if it is still there. It is found without being read.
Result<std::optional<CachedLayer>> RecallLayer(const Store& store, MemoKind kind,
                                               std::string_view key);

/// Writes a tree as an EROFS layer, and remembers it under a key that covers all its inputs.
Result<Blob> StoreLayer(const Store& store, const FileTree& tree, std::uint16_t owner,
                        MemoKind kind, std::string_view key, std::string notes = {});

}  // namespace tidegate
