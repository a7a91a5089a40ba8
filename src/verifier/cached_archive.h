#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/progress.h"
#include "store/blob_store.h"
#include "verifier/verified_archive.h"

namespace tidegate {

/// The cached archive that `pins` name, if it still matches them. Otherwise what `download` gives,
/// which is cached only once it is verified. A damaged cached copy is noted and replaced.
Result<VerifiedArchive> ObtainArchive(const ArchiveCache& cache, const std::vector<Pin>& pins,
                                      const std::function<Result<std::string>()>& download,
                                      Progress& progress);

}  // namespace tidegate
