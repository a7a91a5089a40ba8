#pragma once

#include <set>
#include <string>

#include "core/survey.h"
#include "workflow/inspect/forge.h"

namespace tidegate {

/// The files that may run, or steer what runs, when a package is installed or built: those that
/// build tools read by name, those that `survey`'s scripts name, and those that they name in turn.
/// A path that a program computes is missed.
Result<std::set<std::string>> FindInstallTimeFiles(const FileContents& files, const Survey& survey);

}  // namespace tidegate
