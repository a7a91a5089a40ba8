#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

/// `graph`, `diff` and `sbom`.
void AddTrustCommands(CommandSpec root);

}  // namespace tidegate::cli
