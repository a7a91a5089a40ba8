#pragma once

#include <string>
#include <vector>

#include "sandbox/decoys.h"
#include "sandbox/task.h"

namespace tidegate {

/// The payload of Message::kTask for a checked task. One that is observed gets `decoys`, and a new
/// certificate authority that its steps are told to trust.
Result<std::string> EncodeForGuest(const Task& task, const std::vector<Decoy>& decoys,
                                   TerminalSize window);

}  // namespace tidegate
