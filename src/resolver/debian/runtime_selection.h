#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resolver/debian/closure.h"

namespace tidegate::debian {

inline constexpr std::string_view kRuntimeBase = "debian:13";

/// A shell, the tools that install scripts expect, Node, npm and Python, then `extra_packages`.
/// A tidegate.lock of the first release pins no Python, and still serves a project that needs none.
Selection RuntimeSelection(const std::vector<std::string>& extra_packages, bool with_python = true);

/// The extra packages that turn a runtime into a place to compile addons for Node and Python.
std::vector<std::string> CompilerPackages();

}  // namespace tidegate::debian
