#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resolver/debian/closure.h"

namespace tidegate::debian {

inline constexpr std::string_view kRuntimeBase = "debian:13";

/// A shell, the tools that install scripts expect, Node and npm, then `extra_packages`.
Selection RuntimeSelection(const std::vector<std::string>& extra_packages);

}  // namespace tidegate::debian
