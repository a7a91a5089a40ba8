#pragma once

#include <cstddef>

#include "core/file.h"

namespace tidegate {

/// Waits until fewer than `count` slots of `folder` are held, by any thread or process, and holds
/// one until the descriptor closes, as it does however this process ends.
Result<UniqueFd> TakeVmSlot(const Path& folder, std::size_t count);

}  // namespace tidegate
