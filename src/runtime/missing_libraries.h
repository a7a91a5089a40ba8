#pragma once

#include <set>
#include <string>

#include "runtime/script_runner.h"

namespace tidegate {

/// The shared libraries that the programs and addons among `changes` need in order to start, and
/// that no file of `changes`, `packages` or the `runtime` layer is named after.
Result<std::set<std::string>> MissingLibraries(const Store& store, const Blob& runtime,
                                               const FileTree& packages,
                                               const std::vector<Change>& changes);

}  // namespace tidegate
