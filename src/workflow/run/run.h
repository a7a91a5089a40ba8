#pragma once

#include <optional>
#include <vector>

#include "gate/report.h"
#include "pipeline/context.h"
#include "workflow/run/contract.h"
#include "workflow/run/exports.h"

namespace tidegate {

struct RunOutcome {
  /// The command's. Nothing, with the reason in `report`, if it was refused, could not start or met
  /// a limit, or if its results could not be delivered.
  std::optional<int> exit_status;
  Report report;
  std::vector<Withheld> withheld;
};

/// Runs a command over an image in a fresh sandbox, and delivers what the request asks of it.
RunOutcome Run(Context& context, RunRequest request);

}  // namespace tidegate
