// Gathers what the gate's rules need to know of how a release was published. Thread-safe.
#pragma once

#include <memory>
#include <vector>

#include "gate/publication.h"
#include "registry-mirror/npm/packument.h"
#include "registry-mirror/pypi/release.h"
#include "workflow/context.h"

namespace tidegate {

/// Checks the registry's signature too, and so may ask it for its keys.
Result<std::shared_ptr<const Publication>> DescribePublication(Context& context,
                                                               const PackageId& package,
                                                               const npm::Packument& packument,
                                                               const npm::ReleaseFacts& facts);

/// `release` is one of `listing`. An index names no people and signs nothing.
std::shared_ptr<const Publication> DescribePublication(
    const std::vector<pypi::IndexRelease>& listing, const pypi::IndexRelease& release,
    const pypi::IndexFile& file);

}  // namespace tidegate
