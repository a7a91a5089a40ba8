#pragma once

#include <string_view>
#include <vector>

#include "verifier/npm/package_archive.h"
#include "verifier/unified_diff.h"

namespace tidegate::npm {

/// `archive` with a patch applied, whose paths all lie below `folder` if that is not empty. Fails
/// with Code::kBadInput if it does not apply, or would make the package another release, or change
/// which packages it carries.
Result<PackageArchive> Patched(const PackageArchive& archive, const std::vector<FileDiff>& diffs,
                               std::string_view folder = {});

}  // namespace tidegate::npm
