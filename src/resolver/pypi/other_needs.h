#pragma once

#include <string>
#include <vector>

#include "resolver/pypi/formats/python_project.h"

namespace tidegate::pypi {

/// One place in a project that asks for packages.
struct NeedsPlace {
  /// Such as "the extra plot" or "requirements-dev.txt".
  std::string name;
  std::vector<Requirement> requirements;
  std::vector<LockedPackage> locked;
  /// Whether it is needed whenever the project is installed, whatever is selected.
  bool is_always_needed = false;
};

struct OtherNeeds {
  std::vector<NeedsPlace> places;
  /// The files that may ask for more than could be read from them.
  std::vector<std::string> unread;
};

/// All that the project on the host asks for, selected or not, on any platform: in its manifest
/// and lockfile, its build requirements, setup.py, setup.cfg and its other requirements files.
/// `file` is empty or pyproject.toml, which stands only for what installing the project needs.
OtherNeeds FindOtherNeeds(const ProjectFiles& files, const std::string& file);

}  // namespace tidegate::pypi
