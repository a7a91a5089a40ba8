#pragma once

#include <string>
#include <vector>

#include "api/hook/installs.h"
#include "workflow/vet.h"

namespace tidegate::hook {

/// Shell text that may install the same as `typed` with the advice taken, best first. Only judging
/// one tells whether it does.
std::vector<std::string> PinnedCommands(const TypedCommand& typed, const PackageManager& installer,
                                        const InstallAdvice& advice);

}  // namespace tidegate::hook
