#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ecosystems/project.h"
#include "gate/report.h"

namespace tidegate {

struct BuildRequest {
  PackageSource source;
  Omit omit;
  bool run_scripts = true;
  bool update_runtime = false;
  std::vector<std::string> tags;
  /// Runs each script twice, and names the files that differ.
  bool check_reproducible = false;
  /// Such a build leaves the guest's kernel alone and, unless it may tag, the evidence and recipe
  /// of an image that has tags or checks: other files can give the same digest.
  bool is_from_a_caller = false;
  /// An evicted image. If the build gives this one, its record and recipes are left as they are.
  std::optional<Digest> restores;
};

struct BuildOutcome {
  Report report;
  /// Set exactly if the report does not block.
  std::optional<Digest> image;
};

/// Checks all that it can reach, and makes an image only if nothing blocks.
BuildOutcome Build(Context& context, const BuildRequest& request);

}  // namespace tidegate
