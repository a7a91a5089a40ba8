#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "imagebuild/host_folder.h"
#include "workflow/run/exports.h"

namespace tidegate {

/// The hunks of a unified diff, with three lines of context.
std::string UnifiedHunks(std::string_view before, std::string_view after);

/// What `git apply` needs to turn `before` into `after`; empty if they are the same. It leaves out
/// .git, node_modules, virtual environments and tools' caches, and adds no link that leads out or
/// into one of those.
Result<std::string> MakePatch(const HostFolder& before, const FileTree& after,
                              std::uint64_t max_bytes, std::vector<Withheld>& withheld);

}  // namespace tidegate
