#pragma once

#include <optional>
#include <string>

#include "ecosystems/pypi/wheels.h"

namespace tidegate::pypi {

/// Has the backend of one of the project's own packages install it in place (PEP 660), in a
/// microVM with `source` at /app. It is not run again while the files that it read stay the same.
/// `git_version` is for a backend that would ask git. Nothing if the report blocks.
Result<std::optional<BuiltMember>> BuildEditable(Work& work, const OwnBuild& build,
                                                 const FileTree& source,
                                                 const std::string& git_version);

/// The text of the program that calls its backend.
std::string_view BuildEditableProgram();

}  // namespace tidegate::pypi
