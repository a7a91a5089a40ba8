#pragma once

#include <string>
#include <vector>

#include "resolver/npm/selection.h"
#include "workflow/open_project.h"

namespace tidegate::cli {

/// Reads arguments that are either specs or one project. With none, it is the current folder.
Result<PackageSource> ParsePackageSource(std::vector<std::string> arguments);

/// Reads the values of --omit.
Result<npm::Omit> ParseOmit(const std::vector<std::string>& values);

}  // namespace tidegate::cli
