#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tidegate::pypi {

/// The folder, such as "google/cloud", of the namespace package that a line of a .pth file
/// declares, if it is letter for letter what setuptools writes into *-nspkg.pth for that name.
std::optional<std::string> NamespaceDeclaredBy(std::string_view line);

}  // namespace tidegate::pypi
