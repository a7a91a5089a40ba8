#pragma once

// What commands and the mirror both ask of an index, so that the gate is told the same by each.

#include <string>
#include <vector>

#include "registry-mirror/pypi/index.h"
#include "workflow/context.h"

namespace tidegate::pypi {

IndexClient IndexClientOf(Context& context);

/// Whether DescribeFile() asks the index for a licence, which costs one request a release.
bool NeedsLicenses(const Policy& policy);

/// What the gate is told of one file. `fingerprint` is that of `release`, one of `listing`.
Result<Candidate> DescribeFile(Context& context, const PackageId& package,
                               const std::vector<IndexRelease>& listing,
                               const IndexRelease& release, const std::string& fingerprint,
                               const IndexFile& file);

}  // namespace tidegate::pypi
