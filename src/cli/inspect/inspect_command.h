#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

void AddInspectCommand(CommandSpec root);

}  // namespace tidegate::cli
