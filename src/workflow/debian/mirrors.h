#pragma once

#include <optional>
#include <vector>

#include "registry-mirror/debian/repository.h"
#include "verifier/debian/deb_archive.h"
#include "workflow/context.h"

namespace tidegate::debian {

/// The approved mirror of a suite. Security updates may have none.
Result<std::optional<Repository>> MirrorOf(Context& context, Suite suite);
/// None unless the policy names a snapshot mirror.
std::vector<Repository> SnapshotsOf(Context& context, Listing listing);

/// The error for a package that neither a mirror nor a snapshot has.
Error GoneFromMirror(const Context& context, const Release& release);

/// A package from the cache, else its mirror, else a snapshot, verified against its record and
/// opened. Errors name the package. Thread-safe.
Result<DebArchive> FetchPackage(Context& context, const PackageRecord& package, Spool& spool);

}  // namespace tidegate::debian
