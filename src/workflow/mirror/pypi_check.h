#pragma once

#include "registry-mirror/pypi/release.h"
#include "workflow/context.h"
#include "workflow/mirror/checked_archive.h"

namespace tidegate::mirror {

/// Fetches a file that has a hash, unless it is cached, and inspects it as a build would.
Result<CheckedArchive> CheckPythonFile(Context& context, const Release& release,
                                       const pypi::IndexFile& file);

/// The index's packages that the text of a METADATA file names, for any platform or extra.
std::vector<PackageId> PackagesRequiredBy(std::string_view metadata);

}  // namespace tidegate::mirror
