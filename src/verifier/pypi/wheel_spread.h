#pragma once

#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "verifier/pypi/wheel_file.h"
#include "verifier/zip_unpack.h"

namespace tidegate::pypi {

/// Whether `folder` is "NAME-VERSION" and `suffix`, for any spelling of the package's name.
bool IsFolderOf(const PackageId& package, std::string_view folder, std::string_view suffix);

/// Unpacks a wheel's entries and gives each file its scheme, as the wheel specification's "spread"
/// step does. Sorted by scheme and path, each once. As with pip, a link becomes a file that holds
/// its target, and empty folders vanish. The caller must not hold a CoreSlot.
Result<std::vector<WheelFile>> SpreadWheel(const PackageId& package,
                                           const std::vector<ZipEntry>& entries, Spool& spool);

}  // namespace tidegate::pypi
