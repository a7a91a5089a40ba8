#include "pipeline/layers.h"

#include <sys/stat.h>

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

/// Empty if the file changed so lately that another write could get the same time.
std::string SettledStampOf(int fd, Timestamp now) {
  constexpr Timestamp kCoarsestClockSeconds = 2;
  struct stat status{};
  if (fstat(fd, &status) != 0 || now - status.st_ctim.tv_sec <= kCoarsestClockSeconds) return "";
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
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

Result<UniqueFd> OpenLayerAgain(const Store& store, const Digest& layer) {
  constexpr std::int64_t kTrustedHours = 24;
  const Timestamp start = Now();
  const std::optional<Memo> sound = TRY(store.memos().Find(MemoKind::kSoundLayer, layer.Hex()));
  if (sound && sound->IsYoungerThan(kTrustedHours)) {
    Result<UniqueFd> file = OpenFile(store.blobs().PathOf(layer));
    if (file && SettledStampOf(file->get(), start) == sound->value) return file;
  }
  UniqueFd file = TRY(OpenLayer(store, layer));
  // A write while it was hashed is later than `start`, and so leaves no stamp.
  if (const std::string stamp = SettledStampOf(file.get(), start); !stamp.empty()) {
    // Without it the layer is only hashed again.
    std::ignore = store.memos().Save(MemoKind::kSoundLayer, layer.Hex(), {stamp, layer, start});
  }
  return file;
}

Result<Image> LoadImage(const Store& store, const Digest& digest) {
  return AsDamage(ReadImage(store.blobs(), digest));
}

}  // namespace tidegate
