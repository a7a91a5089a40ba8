#pragma once

#include "cli/invocation.h"
#include "cli/package_arguments.h"
#include "trustgraph/graph.h"

namespace tidegate::cli {

/// The graph of an image, a project or specs. What names a file or folder is a project, even if it
/// is a tag too.
Result<trust::Graph> LoadGraph(Invocation& invocation, const PackageArguments& arguments,
                               bool always_runtime);

/// These commands show findings and leave enforcing them to `vet`, so their status is 0 unless a
/// package could not be checked.
int ExitStatusOf(const trust::Graph& graph);

}  // namespace tidegate::cli
