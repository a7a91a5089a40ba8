#pragma once

#include <string_view>

#include "core/progress.h"
#include "ecosystems/project.h"

namespace tidegate::pypi {

/// As Plugin::ProjectOfScript(): a pyproject.toml that asks for what the inline metadata does.
Result<FileTexts> ProjectOfScript(const Path& file, std::string_view text, Progress& progress);

}  // namespace tidegate::pypi
