#pragma once

#include "imagebuild/pypi/venv.h"
#include "verifier/pypi/wheel.h"
#include "workflow/pypi/venv_contents.h"

namespace tidegate::pypi {

/// Builds the packages that come as source. Returns false if the report says why one was not.
bool BuildSources(Work& work, const PackageSet& set);

struct UnpackedSet {
  std::vector<Wheel> wheels;
  /// A virtual environment of them, from the image's root.
  FileTree layer;
  VenvContents contents;
};

/// Fetches or builds, verifies and lays out packages that the gate allows, with the project's own
/// `members`. Gives nothing, with the reasons in the report, if one fails.
Result<std::optional<UnpackedSet>> UnpackAll(Work& work, const PackageSet& set,
                                             const std::vector<Member>& members = {});

}  // namespace tidegate::pypi
