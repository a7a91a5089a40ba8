#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/target.h"
#include "resolver/project_files.h"

namespace tidegate::pypi {

struct NeedsOfTests {
  /// What selects them, such as "--group test".
  std::string option;
  /// The names that are not present, a test runner first.
  std::vector<std::string> lacking;
};

/// The group, extra or file that most likely lists what the project's tests need, if some of that
/// is not among the packages that are `present`.
std::optional<NeedsOfTests> FindNeedsOfTests(const ProjectFiles& files,
                                             const std::set<PackageId>& present,
                                             const Target& target);

}  // namespace tidegate::pypi
