#pragma once

#include "core/pypi/requirement.h"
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

Result<std::vector<Requirement>> ParseBuildRequirements(const std::vector<std::string>& texts);

}  // namespace tidegate::pypi
