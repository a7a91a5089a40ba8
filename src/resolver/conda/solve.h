#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "registry-mirror/conda/repodata.h"

namespace tidegate::conda {

/// Sorted by name.
using Environment = std::vector<const PackageRecord*>;

/// `root` and the best builds of what it depends on, among those that are `usable`. It backtracks,
/// up to a limit. Nothing if they cannot be made to fit together.
std::optional<Environment> Solve(const PackageIndex& index, const PackageRecord& root,
                                 const std::function<bool(const PackageRecord&)>& usable);

/// One of `environment` that `root` does not lead to; null if there is none. Ranges are not
/// compared, since a channel tightens those of builds that it has published.
const PackageRecord* FindStray(const Environment& environment, const PackageRecord& root);

/// A package that one of `environment` needs and that is not in it; empty if there is none.
std::string_view FindMissing(const Environment& environment);

}  // namespace tidegate::conda
