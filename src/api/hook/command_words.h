#pragma once

// What a command's words show, and the errors for what they leave open.

#include <map>

#include "api/hook/shell/arguments.h"

namespace tidegate::hook {

/// "/opt/venv/bin/pip3.12" is "pip", and "pnpm@9" is "pnpm".
std::string_view ProgramOf(std::string_view word);
/// Whether the text mentions an installer of npm, PyPI or Debian packages.
bool NamesInstaller(std::string_view text);
bool AnyNamesInstaller(WordSpan words);
/// Whether it mentions curl or wget.
bool Downloads(std::string_view text);
/// Replaces each "${name}" that has a value, if that makes the whole word known.
void PutInValues(const std::map<std::string, std::string>& values, Word& word);

/// The word's text, or an error that says why it cannot be known.
Result<std::string> TextOf(const Word& word);
/// Fails if the arguments that were read so far could mean something else.
Status CheckFlagsAreClear(const Arguments& arguments);
/// The same for a program that runs another, but only if one of its `words` names an installer.
Status CheckFlagsHideNoInstaller(const Arguments& arguments, WordSpan words);
/// The subcommand, or "" if there is none. Fails if it is unsure whether it is one of `verbs`.
Result<std::string> ReadVerb(Arguments& arguments, std::string_view verbs);
Error NotFromRegistry(std::string_view source);
Error HiddenInstaller(std::string_view how);

}  // namespace tidegate::hook
