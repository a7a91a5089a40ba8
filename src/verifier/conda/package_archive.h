#pragma once

#include <string>
#include <vector>

#include "core/spool.h"
#include "verifier/tar.h"
#include "verifier/verified_archive.h"

namespace tidegate::conda {

/// What a verified ".conda" or ".tar.bz2" would install in the folder `prefix`, an absolute path:
/// its files, with that folder in place of the one that they were built in. The package's own
/// description is under "info/". Entries are as PackageEntriesOf() gives them, and their contents
/// go to `spool`. Fails with Code::kUnsafeArchive.
Result<std::vector<TarEntry>> ReadPackage(const VerifiedArchive& archive, const std::string& prefix,
                                          Spool& spool);

}  // namespace tidegate::conda
