// Files and commands that pass for something else.
#pragma once

#include <string_view>

#include "core/package_id.h"
#include "core/survey.h"

namespace tidegate {

/// Whether its name is that of an image, text or data, or it lies among tests under a name that
/// does not say "program" or "library".
bool IsDisguised(const Survey::Executable& executable);

/// Whether `command` is an interpreter's or a common shell tool's, and `package` is not its maker.
bool ShadowsSystemCommand(const PackageId& package, std::string_view command);

}  // namespace tidegate
