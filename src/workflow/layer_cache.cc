#include "workflow/layer_cache.h"

#include "imagebuild/erofs_writer.h"

namespace tidegate {

Result<std::optional<CachedLayer>> RecallLayer(const Store& store, MemoKind kind,
                                               std::string_view key) {
  std::optional<Memo> memo = TRY(store.memos().Find(kind, key));
  if (!memo || !memo->blob) return std::nullopt;
  Result<Blob> blob = store.blobs().Stat(*memo->blob);
  if (blob.FailedWith(Code::kNotFound)) return std::nullopt;
  if (!blob) return blob.error();
  return CachedLayer{*blob, std::move(memo->value)};
}

Result<Blob> StoreLayer(const Store& store, const FileTree& tree, std::uint16_t owner,
                        MemoKind kind, std::string_view key, std::string notes) {
  Blob layer = TRY(store.blobs()
                       .Write([&](const Sink& sink) { return WriteErofs(tree, owner, sink); })
                       .While("writing the image"));
  TRY(store.memos().Save(kind, key, {std::move(notes), layer.digest, Now()}));
  return layer;
}

}  // namespace tidegate
