#pragma once

#include <sys/types.h>

#include <array>
#include <string>

#include "sandbox/guest/memory_group.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Starts a step as the sandbox user, with `stdio` as its only descriptors. If the command cannot
/// be run, the process says why on its stderr and exits with 127 or 126, as a shell would.
pid_t StartStep(const wire::Step& step, const std::string& workdir, const MemoryGroup& group,
                const std::array<int, 3>& stdio);

}  // namespace tidegate::guest
