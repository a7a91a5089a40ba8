#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

/// `manual` and `completions`, which describe whatever `root` holds by the time that they run.
void AddManualCommands(CommandSpec root);

}  // namespace tidegate::cli
