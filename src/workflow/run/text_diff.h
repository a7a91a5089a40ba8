#pragma once

// Debian's one light library for this, dtl, does not compile with current Clang, and puts no bound
// on the time that a sandbox's file can cost.

#include <string>
#include <string_view>

namespace tidegate {

/// The hunks of a unified diff, with three lines of context.
std::string UnifiedHunks(std::string_view before, std::string_view after);

}  // namespace tidegate
