#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

void AddFleetCommands(CommandSpec root);

}  // namespace tidegate::cli
