#pragma once

#include <string_view>

#include "cli/manual/command_help.h"
#include "core/result.h"

namespace tidegate::cli {

/// `problem`, and where to read how `command` is used.
Error UsageError(const CommandHelp& command, std::string_view problem);

/// The same for an argument too few or too many, with the form that `command` takes.
Error MisplacedArgument(const CommandHelp& command, std::string_view problem);

/// For a word that neither `command` nor `root` takes. Names the one that was probably meant.
Error UnexpectedWord(const CommandHelp& command, const CommandHelp& root, std::string_view word);

}  // namespace tidegate::cli
