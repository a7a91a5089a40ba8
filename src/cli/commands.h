#pragma once

#include "cli/command_line.h"

namespace tidegate::cli {

/// The status with which `run` says that the command did not run to its end.
inline constexpr int kRunFailed = 125;

inline constexpr const char* kImageHelp = "A digest, a unique prefix of one, or a tag";

void AddVetCommand(CommandSpec root);
void AddLockCommands(CommandSpec root);
void AddWhyCommand(CommandSpec root);
void AddInspectCommand(CommandSpec root);
/// `graph`, `diff` and `sbom`.
void AddTrustCommands(CommandSpec root);
void AddBuildCommand(CommandSpec root);
/// `run` and `workspace`.
void AddRunCommands(CommandSpec root);
void AddImageCommands(CommandSpec root);
/// These add subcommands to `image`.
void AddDfCommand(CommandSpec image);
void AddSigningCommands(CommandSpec image);
void AddDistributionCommands(CommandSpec image);
void AddReviewCommands(CommandSpec root);
void AddAuditCommands(CommandSpec root);
void AddFeedsCommands(CommandSpec root);
void AddPolicyCommands(CommandSpec root);
/// `serve`, `worker` and `fleet`.
void AddServerCommands(CommandSpec root);
void AddTokenCommands(CommandSpec root);
/// `backup`, `restore`, `confirm` and `doctor`.
void AddHomeCommands(CommandSpec root);
/// `hook` and `mcp`.
void AddAgentCommands(CommandSpec root);

}  // namespace tidegate::cli
