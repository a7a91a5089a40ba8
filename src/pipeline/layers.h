#pragma once

#include "core/target.h"
#include "imagebuild/file_tree.h"
#include "imagebuild/oci_image.h"
#include "pipeline/admitted.h"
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

struct LayerPlan {
  FileTree files;
  std::uint16_t owner = kSandboxUid;
  /// If there is a key, which covers all its inputs, RecallLayer() finds it again with the notes.
  MemoKind kind = MemoKind::kRuntimeLayer;
  std::string key;
  std::string notes;
};

/// Writes, as EROFS, a layer that was laid out from `admitted`.
Result<Blob> WriteLayer(const Store& store, const AdmittedSet& admitted, LayerPlan plan);

/// Opens a layer and checks it against its digest. A damaged one is made afresh by the next build.
Result<UniqueFd> OpenLayer(const Store& store, const Digest& layer);
/// The same, but takes the word of a check in the last day if the kernel says that this very file
/// has not been written since. Only a failing disk changes one without that.
Result<UniqueFd> OpenLayerAgain(const Store& store, const Digest& layer);

/// Reads the manifest and config of an image that this home holds.
Result<Image> LoadImage(const Store& store, const Digest& digest);

}  // namespace tidegate
