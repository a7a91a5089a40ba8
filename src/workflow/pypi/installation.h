#pragma once

#include "workflow/pypi/package_set.h"
#include "workflow/pypi/work.h"

namespace tidegate::pypi {

/// The layers that hold packages which the gate allows, in /opt/venv. A layer made of the same
/// wheels before is reused, and judged anew. None if the report blocks.
Result<std::vector<Blob>> Install(Work& work, const PackageSet& set,
                                  const std::vector<Member>& members, bool with_bytecode);

}  // namespace tidegate::pypi
