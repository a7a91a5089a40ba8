#pragma once

#include <optional>
#include <vector>

#include "trustgraph/sarif.h"
#include "workflow/open_project.h"

namespace tidegate::trust {

/// A project's lockfiles, then its manifests. Those that cannot be read are left out: the check
/// itself reports them.
std::vector<NamingFile> NamingFilesOf(const PackageSource& source);

/// Nothing unless it is a regular file. Its path is relative if it lies below the current folder.
std::optional<NamingFile> ReadNamingFile(const Path& path, std::optional<Ecosystem> ecosystem);

}  // namespace tidegate::trust
