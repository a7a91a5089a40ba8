#pragma once

#include <optional>
#include <string>

#include "core/result.h"

namespace tidegate::npm {

/// What may leave the machine of a package.json or of a package manager's settings. Code and binary
/// lockfiles, of which only the presence counts, are emptied. Nothing for any other file.
Result<std::optional<std::string>> PublicText(const std::string& path, const std::string& bytes);

}  // namespace tidegate::npm
