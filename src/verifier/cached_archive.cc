#include "verifier/cached_archive.h"

#include <optional>

namespace tidegate {

Result<VerifiedArchive> ObtainArchive(const ArchiveCache& cache, const std::vector<Pin>& pins,
                                      const std::function<Result<std::string>()>& download,
                                      Progress& progress) {
  std::optional<Error> mismatch;
  for (const Hash& hash : StrongestOf(pins).integrity.hashes()) {
    std::optional<std::string> cached = cache.Get(hash);
    if (!cached) continue;
    Result<VerifiedArchive> archive = VerifiedArchive::Verify(pins, *std::move(cached));
    if (archive) return archive;
    mismatch = std::move(archive).error().While("the cached copy");
    progress.Note(
        fmt::format("{} does not match its pin; fetching it again", cache.PathOf(hash).string()));
  }

  Result<std::string> bytes = download();
  if (!bytes) return mismatch.value_or(std::move(bytes).error());
  VerifiedArchive archive = TRY(VerifiedArchive::Verify(pins, *std::move(bytes)));
  TRY(cache.Put(archive.hash(), archive.bytes()));
  return archive;
}

}  // namespace tidegate
