#pragma once

// One reader a format. Each takes text with no byte-order mark, CR or merge-conflict marker.

#include <string>
#include <string_view>

#include "resolver/npm/lockfiles/declarations.h"

namespace tidegate::npm {

Result<LockTree> ReadPnpmLock(std::string_view text, Declarations& declared);
Result<LockTree> ReadYarnClassicLock(std::string_view text, Declarations& declared);
Result<LockTree> ReadYarnBerryLock(std::string_view text, Declarations& declared);
Result<LockTree> ReadBunLock(std::string_view text, Declarations& declared);

/// bun's JSON with its comments and trailing commas blanked out, so that lines keep their numbers.
std::string WithoutJsonExtensions(std::string_view text);

}  // namespace tidegate::npm
