#pragma once

#include "sandbox/guest_link.h"
#include "sandbox/task.h"

namespace tidegate {

/// Gives a checked task to a guest that has said it is ready, and feeds the task's sinks until it
/// ends. A guest that departs from the order in wire.h is an error, or for a task that is observed
/// and has started, a failure with a gap: what it was seen to do until then still counts.
Result<TaskOutcome> RunTaskSession(GuestLink& link, const Task& task);

}  // namespace tidegate
