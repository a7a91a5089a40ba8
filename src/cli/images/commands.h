#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

inline constexpr const char* kImageHelp = "A digest, a unique prefix of one, or a tag";

/// These add subcommands to `tidegate image`.
void AddSigningCommands(CommandSpec image);
void AddDistributionCommands(CommandSpec image);

}  // namespace tidegate::cli
