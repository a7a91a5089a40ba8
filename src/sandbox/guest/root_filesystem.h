#pragma once

#include <cstddef>
#include <cstdint>

namespace tidegate::guest {

/// Stacks the layers under a writable one in memory, furnishes the result, and makes it the root of
/// this process. From then on the disks and the port to the host have no path.
void EnterRootFilesystem(std::size_t layer_count, std::uint64_t writable_bytes);

}  // namespace tidegate::guest
