#pragma once

#include <string>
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

}  // namespace tidegate::debian
