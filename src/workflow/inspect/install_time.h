#pragma once

#include <set>
#include <string>

#include "core/archive_facts.h"
#include "workflow/inspect/repository.h"

namespace tidegate {

/// The files that may run, or steer what runs, when a package is installed or built: those that
/// build tools read by name, those that `facts`'s scripts name, and those that they name in turn.
/// A path that a program computes is missed.
Result<std::set<std::string>> FindInstallTimeFiles(const FileContents& files,
                                                   const ArchiveFacts& facts);

}  // namespace tidegate
