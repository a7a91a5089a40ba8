#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ecosystems/project.h"
#include "trustgraph/draft.h"
#include "trustgraph/graph.h"
#include "trustgraph/sarif.h"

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
Result<trust::Graph> GraphOfProject(Context& context, PackageSource source,
                                    const ProjectGraphOptions& options = {});

/// A project's lockfiles, then its manifests. Those that cannot be read are left out: the check
/// itself reports them.
std::vector<trust::NamingFile> NamingFilesOf(const PackageSource& source);

/// Nothing unless it is a regular file. Its path is relative if it lies below the current folder.
std::optional<trust::NamingFile> ReadNamingFile(const Path& path,
                                                std::optional<Ecosystem> ecosystem);

/// What a build keeps of its graph, as the member "graph" of the image's evidence.
Result<Json> OutlineOf(const Context& context, const PinnedRuntime& runtime, trust::Draft draft);

}  // namespace tidegate
