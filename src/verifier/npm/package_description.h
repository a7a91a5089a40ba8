#pragma once

#include <string_view>

#include "verifier/npm/package_archive.h"

namespace tidegate::npm {

/// Reads the package whose package.json lies in `folder` of `files`.
Result<PackageDescription> DescribePackage(const PackageFiles& files, std::string_view folder);

}  // namespace tidegate::npm
