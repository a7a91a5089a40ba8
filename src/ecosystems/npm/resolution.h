#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/target.h"
#include "ecosystems/npm/specs.h"
#include "pipeline/context.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/package_manager.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

struct ResolveOptions {
  bool update_all = false;
  /// The names whose pins are dropped.
  std::vector<std::string> update;
  /// Takes the registry's hash for pinned entries that have none.
  bool fill_hashes = false;
  bool legacy_peer_deps = false;
  Target target;
  PackageManager installer;
};

struct ResolvedProject {
  Project project;
  /// The text of its package-lock.json, version 3.
  std::string lockfile;
};

/// Resolves the project in `files`, and writes nothing. It keeps every pin of its
/// npm-shrinkwrap.json or package-lock.json that still fits. A lockfile that needs no change comes
/// back byte for byte. Nothing, with the reasons in `report`, if a package is refused or cannot be
/// had; an error for a conflict or a faulty file.
///
/// The result is not vetted: `report` gains only what CheckTree() cannot know, which is why a
/// release was held back and what was refused on the way.
Result<std::optional<ResolvedProject>> ResolveProject(Context& context, const ProjectFiles& files,
                                                      const ResolveOptions& options,
                                                      Report& report);

/// A package.json that has only these, and options that choose each afresh.
std::pair<ProjectFiles, ResolveOptions> MakeUpProject(const std::vector<PackageSpec>& specs);
/// For specs that gave no tree to judge: a mistyped name should still get its suggestion.
void ReportNames(const Admission& admission, const std::vector<PackageSpec>& specs, Report& report);

}  // namespace tidegate::npm
