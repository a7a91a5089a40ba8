#pragma once

#include <optional>

#include "core/package_id.h"
#include "gate/names/listed_name.h"

namespace tidegate {

/// What the lists under allowlists/ say about a name that is never the right one to install: a
/// known typosquat, an invention of language models, or a Python module's name asked for as a
/// package. Ignores letter case. Any thread may call it.
std::optional<ListedName> FindBuiltInBadName(const PackageId& package);

}  // namespace tidegate
