#pragma once

#include <vector>

#include "registry-mirror/pypi/release.h"
#include "verifier/verified_archive.h"
#include "workflow/context.h"
#include "workflow/pypi/catalog.h"

namespace tidegate::pypi {

/// A wheel or source archive of `package`, from the cache or else streamed from the approved index.
/// It must match `pins` and the hash that the index lists; with neither, it is not fetched.
/// Thread-safe; takes its own CoreSlot. Callers ask the gate about the release first.
Result<VerifiedFile> FetchFile(Context& context, const PackageId& package, const IndexFile& file,
                               const std::vector<Pin>& pins);

/// The SHA-256 of the chosen file itself. Fetches the file if neither the index nor a pin says.
Result<Hash> Sha256Of(Context& context, const IndexedRelease& indexed);

}  // namespace tidegate::pypi
