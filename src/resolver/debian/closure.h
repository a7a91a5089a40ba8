#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resolver/debian/package_index.h"

namespace tidegate::debian {

struct Selection {
  std::vector<std::string> wanted;
  /// Dependencies on these are ignored.
  std::vector<std::string> left_out;
};

/// The wanted packages and all that they depend on, sorted by name. Fails with Code::kUnavailable.
///
/// It never backtracks and ignores Conflicts, as a stable release is consistent. An index of just
/// the result gives the same result, which is how a lock file is checked.
Result<std::vector<PackageRecord>> ResolveClosure(const PackageIndex& index,
                                                  const Selection& selection);

inline constexpr std::string_view kRuntimeBase = "debian:13";

/// A shell, the tools that install scripts expect, Node, npm and Python, then `extra_packages`.
/// A tidegate.lock of the first release pins no Python, and still serves a project that needs none.
Selection RuntimeSelection(const std::vector<std::string>& extra_packages, bool with_python = true);

/// The extra packages that turn a runtime into a place to compile addons for Node and Python.
std::vector<std::string> CompilerPackages();

}  // namespace tidegate::debian
