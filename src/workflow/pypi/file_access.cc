#include "workflow/pypi/file_access.h"

#include "core/limits.h"

namespace tidegate::pypi {

Result<VerifiedFile> FetchFile(Context& context, const PackageId& package, const IndexFile& file,
                               const std::vector<Pin>& pins) {
  std::vector<Pin> all_pins = pins;
  if (file.sha256) all_pins.push_back({"the index", *file.sha256});
  if (all_pins.empty()) {
    return Error(Code::kIntegrity, "nothing gives a hash for {}", file.filename)
        .Hint("pin its SHA-256 in the lockfile, or use an index that lists hashes");
  }
  const auto download = [&](const VerifiedFile::OpenSink& open_sink) -> Status {
    const Upstream index = TRY(context.UpstreamFor(package));
    TRY(context.http.Get(
        index, {.url = file.url, .max_bytes = limits::kWheelBytes, .open_sink = open_sink}));
    return Ok{};
  };
  return VerifiedFile::Obtain(context.store.archives(), context.store.staging(), all_pins, download,
                              context.progress)
      .While(file.filename);
}

Result<Hash> Sha256Of(Context& context, const IndexedRelease& indexed) {
  if (indexed.file->sha256) return indexed.file->sha256->hashes().front();
  // A lockfile's hashes may be of any of the release's files.
  const std::vector<Hash>& pinned = indexed.pins.back().integrity.hashes();
  if (pinned.size() == 1 && pinned.front().algorithm() == HashAlgorithm::kSha256)
    return pinned.front();
  const VerifiedFile file =
      TRY(FetchFile(context, indexed.release().package, *indexed.file, indexed.pins));
  Hasher hasher;
  TRY(file.content().CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish();
}

}  // namespace tidegate::pypi
