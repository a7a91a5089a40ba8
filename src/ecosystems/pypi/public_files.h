#pragma once

#include <optional>
#include <string>

#include "core/result.h"

namespace tidegate::pypi {

/// What may leave the machine of a Python project's manifests and requirements files. Other code
/// and settings, of which only the presence counts, are emptied. Nothing for any other file.
Result<std::optional<std::string>> PublicText(const std::string& path, const std::string& bytes);

}  // namespace tidegate::pypi
