#pragma once

// Files for which an index lists no SHA-256, as PyTorch's long did not. The home keeps the hash
// that each had when it was first fetched, and holds every later fetch to it.

#include <optional>

#include "pipeline/context.h"
#include "registry-mirror/pypi/release.h"
#include "verifier/verified_archive.h"

namespace tidegate::pypi {

/// Nothing if this home has never fetched the file.
Result<std::optional<Pin>> RecallFirstUse(const Context& context, const PackageId& package,
                                          const IndexFile& file);

/// Fetches the file into the cache, unless the home knows its hash. Thread-safe.
Result<Pin> PinOnFirstUse(Context& context, const ReadableRelease& release, const IndexFile& file);

}  // namespace tidegate::pypi
