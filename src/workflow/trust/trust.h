#pragma once

#include <string_view>

#include "resolver/npm/selection.h"
#include "trustgraph/graph.h"
#include "workflow/open_project.h"

namespace tidegate {

/// From what is kept beside the image, with no network. Its findings are today's and its build's.
Result<trust::Graph> GraphOfImage(Context& context, std::string_view reference);

struct ProjectGraphOptions {
  Omit omit;
  /// Whether to include the runtime that a build would choose, even if no tidegate.lock pins one.
  bool always_runtime = false;
};

/// What a build would hold, and what would block it. Only archives that the gate admits are
/// fetched. No script runs, and the project is not written to.
Result<trust::Graph> GraphOfProject(Context& context, const PackageSource& source,
                                    const ProjectGraphOptions& options = {});

}  // namespace tidegate
