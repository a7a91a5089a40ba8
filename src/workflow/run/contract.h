#pragma once

#include <string>
#include <vector>

#include "gate/policy.h"
#include "workflow/run/request.h"

namespace tidegate {

/// A request that the policy allows, with nothing left to a default.
struct RunContract {
  static Result<RunContract> Of(const RunRequest& request, const Policy& policy);

  /// The error for a command that a limit ended. `ending` is not kExited.
  Error Breach(TaskOutcome::Ending ending) const;

  bool uses_gvisor = false;
  TaskLimits limits;
  std::uint64_t export_bytes = 0;
  std::string workdir;
  /// Clean, and relative to /app, for which an empty one stands.
  std::vector<std::string> exports;
};

}  // namespace tidegate
