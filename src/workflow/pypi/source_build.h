#pragma once

#include "workflow/pypi/work.h"

namespace tidegate::pypi {

/// Makes the wheel of a source archive in a microVM, unless the same inputs made one before. Its
/// build requirements are resolved, judged and pinned first. Call only for a release that the gate
/// allows. Gives nothing, with the reasons in the report, if that fails.
const std::optional<BuiltWheel>& BuildWheel(Work& work, const IndexedRelease& release);

}  // namespace tidegate::pypi
