#pragma once

#include <string>
#include <vector>

#include "sandbox/task.h"

namespace tidegate {

/// Fails, naming the remedy, without root or runsc.
Status CheckGvisorHost();

/// Where RunInGvisor() falls short of a microVM's limits, one sentence each.
std::vector<std::string> GvisorCaveats();

/// Runs a task under runsc, over a mount of its layers, which must be at least two. It cannot
/// observe a task. `mount_point` is made if need be, and any number of tasks can share it.
///
/// The calling thread moves to a mount namespace of its own, which still follows the host's. So no
/// other process sees the mounts, and they end with this one however it ends.
Result<TaskOutcome> RunInGvisor(const Task& task, const Path& mount_point);

}  // namespace tidegate
