#pragma once

#include <string>
#include <vector>

#include "core/json_reader.h"
#include "core/pypi/requirement.h"

namespace tidegate::pypi {

/// How a package asks to be built (PEP 517 and 518).
struct BuildSystem {
  /// With no [build-system], it is setuptools as it ran setup.py.
  static Result<BuildSystem> Of(JsonView pyproject);

  /// Adds requirements as a backend or [build-system] spells them.
  Status Require(const std::vector<std::string>& texts);
  /// `name` is normalised.
  bool Requires(std::string_view name) const;

  std::vector<Requirement> requirements;
  std::string backend;
  /// Folders of the package that the backend is imported from.
  std::vector<std::string> backend_path;
};

}  // namespace tidegate::pypi
