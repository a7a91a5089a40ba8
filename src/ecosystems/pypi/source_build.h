#pragma once

#include "core/pypi/requirement.h"
#include "ecosystems/pypi/work.h"
#include "verifier/pypi/source_archive.h"

namespace tidegate::pypi {

Result<BuildSystem> BuildSystemOf(const SourceArchive& source, std::string_view folder = {});
bool IsForCompiler(std::string_view path);
/// The variables that a build backend is run with.
std::vector<std::string> BuildEnvironment(const RuntimeLayout& layout);

struct BuildTools {
  /// A virtual environment of them, from the image's root.
  FileTree layer;
  std::vector<AdmittedArchive> archives;
};

/// Resolves, judges and pins what `package` is built with. Nothing if the report blocks.
Result<std::optional<BuildTools>> InstallBuildTools(Work& work, const PackageId& package,
                                                    const BuildSystem& system);
/// Adds what a backend listed in the file that it left.
Status RequireListed(const Content& list, BuildSystem& system);

/// Makes the wheel of a source archive in a microVM, unless the same inputs made one before. Its
/// build requirements are resolved, judged and pinned first. Gives
/// nothing, with the reasons in the report, if that fails.
const std::optional<BuiltWheel>& BuildWheel(Work& work, const IndexedRelease& release,
                                            const AdmittedRelease& admitted);

/// The text of the program that calls its backend.
std::string_view BuildWheelProgram();

}  // namespace tidegate::pypi
