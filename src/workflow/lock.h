#pragma once

#include "ecosystems/project.h"

namespace tidegate {

struct LockOutcome {
  Report report;
  /// The files that were changed. There are none if the report blocks.
  std::vector<Path> written;
};

/// Both resolve the project and judge the whole result before they write anything.
LockOutcome Lock(Context& context, const LockRequest& request);
LockOutcome Add(Context& context, const AddRequest& request);

}  // namespace tidegate
