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

}  // namespace tidegate::pypi
