#pragma once

// Changes to the text of package.json that leave every other byte as its author wrote it.
// The text must already have parsed as a JSON object.

#include <string>
#include <string_view>

namespace tidegate::npm {

/// Sets a dependency in `section`, which is added if need be. A new name goes in alphabetical
/// order, laid out like its neighbours.
std::string WithDependency(std::string text, std::string_view section, std::string_view name,
                           std::string_view spec);

std::string WithoutDependency(std::string text, std::string_view section, std::string_view name);

}  // namespace tidegate::npm
