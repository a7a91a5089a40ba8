#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <string>

#include "sandbox/guest/task_group.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Starts a step as the sandbox user, with `stdio` as its only descriptors, and as its controlling
/// terminal if they are one. The new process calls `before_exec` last. If the command cannot be
/// run, it says why on its stderr and exits with 127 or 126, as a shell would.
pid_t StartStep(const wire::Step& step, const std::string& workdir, const TaskGroup& group,
                const std::array<int, 3>& stdio, const std::function<void()>& before_exec);

}  // namespace tidegate::guest
