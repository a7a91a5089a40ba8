#pragma once

#include <optional>
#include <string_view>

#include "core/package_id.h"
#include "core/pypi/version.h"

namespace tidegate::pypi {

/// The version in the name of a wheel or source archive of `package`. Nothing for another
/// package's file, for kinds that installers ignore, such as eggs, or for a name with a slash.
std::optional<Version> VersionInFilename(const PackageId& package, std::string_view filename);

}  // namespace tidegate::pypi
