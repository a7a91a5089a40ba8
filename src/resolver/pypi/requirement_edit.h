#pragma once

#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate::pypi {

/// Where in a pyproject.toml a requirement goes. With neither, it goes in [project] dependencies.
struct Section {
  std::string group;
  std::string extra;
};

/// The manifest's text with `requirement` added, or in the place of the one on the same package.
/// Comments, order, quotes, line endings and encoding stay. An empty pyproject.toml is filled in.
/// `name` tells pyproject.toml from a requirements file. Fails with Code::kBadInput.
Result<std::string> WithRequirement(std::string_view name, std::string_view text,
                                    std::string_view requirement, const Section& section);

}  // namespace tidegate::pypi
