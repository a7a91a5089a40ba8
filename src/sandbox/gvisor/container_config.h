#pragma once

#include <string>

#include "sandbox/task.h"

namespace tidegate {

/// The OCI runtime configuration for one step, in a Bundle at `bundle`.
Result<std::string> ContainerConfig(const Task& task, const TaskStep& step, const Path& bundle);

}  // namespace tidegate
