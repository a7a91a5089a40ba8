#pragma once

#include "core/pypi/requirement.h"
#include "ecosystems/pypi/work.h"
#include "verifier/pypi/source_archive.h"

namespace tidegate::pypi {

/// How a source archive asks to be built (PEP 517 and 518).
struct BuildSystem {
  /// With no [build-system], it is setuptools as it ran setup.py.
  static Result<BuildSystem> Of(const SourceArchive& source);

  std::vector<Requirement> requirements;
  std::string backend;
  /// Folders of the archive that the backend is imported from.
  std::vector<std::string> backend_path;
  /// Whether it holds code for a compiler.
  bool compiles = false;
};

/// Makes the wheel of a source archive in a microVM, unless the same inputs made one before. Its
/// build requirements are resolved, judged and pinned first. Gives
/// nothing, with the reasons in the report, if that fails.
const std::optional<BuiltWheel>& BuildWheel(Work& work, const IndexedRelease& release,
                                            const AdmittedRelease& admitted);

/// The text of the program that calls its backend.
std::string_view BuildWheelProgram();

}  // namespace tidegate::pypi
