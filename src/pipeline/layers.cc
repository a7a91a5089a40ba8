#include "pipeline/layers.h"

#include <utility>

#include "imagebuild/erofs_writer.h"

namespace tidegate {
namespace {

/// For a blob that the ledger says is there, missing is as bad as changed.
template <typename T>
Result<T> AsDamage(Result<T> result) {
  if (!result.FailedWith(Code::kNotFound) && !result.FailedWith(Code::kIntegrity)) return result;
  return std::move(result)
      .As(Code::kIntegrity)
      .Hint(
          "find out what touched the store; building the project again replaces the damaged file");
}

}  // namespace

Result<std::optional<CachedLayer>> RecallLayer(const Store& store, MemoKind kind,
                                               std::string_view key) {
  std::optional<Memo> memo = TRY(store.memos().Find(kind, key));
  if (!memo || !memo->blob) return std::nullopt;
  Result<Blob> blob = store.blobs().Stat(*memo->blob);
  if (blob.FailedWith(Code::kNotFound)) return std::nullopt;
  if (!blob) return blob.error();
  return CachedLayer{*blob, std::move(memo->value)};
}

Result<Blob> WriteLayer(const Store& store, const AdmittedSet& /*admitted*/, LayerPlan plan) {
  if (plan.stored) return *plan.stored;
  // Freed here, the tree goes while the hash and the disk catch up.
  const auto produce = [&](const Sink& sink) {
    return WriteErofs(std::exchange(plan.files, {}), plan.owner, sink);
  };
  Blob layer = TRY(store.blobs().Write(produce).While("writing the image"));
  if (!plan.key.empty())
    TRY(store.memos().Save(plan.kind, plan.key, {std::move(plan.notes), layer.digest, Now()}));
  return layer;
}

Result<UniqueFd> OpenLayer(const Store& store, const Digest& layer) {
  Result<UniqueFd> file = store.blobs().Open(layer);
  if (file.FailedWith(Code::kIntegrity)) TRY(store.memos().ForgetBlob(layer));
  return AsDamage(std::move(file));
}

Result<Image> LoadImage(const Store& store, const Digest& digest) {
  return AsDamage(ReadImage(store.blobs(), digest));
}

}  // namespace tidegate
