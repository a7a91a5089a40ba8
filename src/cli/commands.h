#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

/// The status with which `run` says that the command did not run to its end.
inline constexpr int kRunFailed = 125;

void AddBuildCommand(CommandSpec root);
void AddRunCommand(CommandSpec root);
void AddImageCommands(CommandSpec root);
void AddDoctorCommand(CommandSpec root);

}  // namespace tidegate::cli
