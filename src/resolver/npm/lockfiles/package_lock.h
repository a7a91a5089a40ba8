#pragma once

#include <string_view>

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// Reads package-lock.json or npm-shrinkwrap.json, versions 1 to 3.
Result<LockTree> ParsePackageLock(std::string_view text);

}  // namespace tidegate::npm
