#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/load/load_job.h"

namespace tidegate {

struct SiftedLoad {
  /// With what its dependencies did when it imported them.
  LoadOutcome outcome;
  /// If the deeds were seen only while it was loaded with others: those.
  std::vector<Release> companions;
};

/// Finds out what each release does when it is loaded alone, with few calls of `load`: many share
/// one, and a group is split only if something was seen. `load` is called from several threads.
Result<std::map<Release, SiftedLoad>> SiftLoads(
    const std::vector<Release>& releases,
    const std::function<Result<LoadOutcome>(const std::vector<Release>&)>& load);

}  // namespace tidegate
