#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ecosystems/npm/tree_check.h"

namespace tidegate::npm {

/// A package from a repository or a URL, described as a registry would describe it.
struct OpenedSource {
  ReleaseFacts facts;
  Candidate candidate;
  std::vector<Pin> pins;
  std::vector<std::string> paths;
};

/// Fetches and reads the entries among `selected` whose pinned sources are approved, and corrects
/// them by what their archives say. One whose release `is_taken` by other bytes gets a label after
/// its version, so that nothing takes one for the other.
std::vector<OpenedSource> OpenSources(Context& context, LockTree& tree, const PathSet& selected,
                                      const std::function<bool(const Release&)>& is_taken,
                                      Report& report);

}  // namespace tidegate::npm
