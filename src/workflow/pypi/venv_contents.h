#pragma once

#include "core/json_reader.h"
#include "core/survey.h"
#include "workflow/pypi/package_set.h"
#include "workflow/pypi/work.h"

namespace tidegate::pypi {

/// What the gate must know of a virtual environment's files. It is kept beside a cached layer, so
/// that the layer is judged anew without its wheels being read.
struct VenvContents {
  struct OfWheel {
    /// In normal form, as its own METADATA has them.
    std::vector<std::string> requirements;
    /// By file.
    std::map<std::string, std::string> startup_code;
    /// The files that it lost, by the release whose own were installed.
    std::map<std::string, std::vector<std::string>> lost_files;
    Survey survey;
  };

  /// Fails if it was kept by a tidegate that knew less of each wheel.
  static Result<VenvContents> FromJson(JsonView json);
  Json ToJson() const;

  /// By name.
  std::map<std::string, OfWheel> wheels;
};

/// Applies the rules about archives, `startup-code` and `file-collision`, and raises `integrity`
/// for a wheel that needs what the index did not say. Saves the wheels' surveys.
void JudgeContents(Work& work, const PackageSet& set, const VenvContents& contents);

}  // namespace tidegate::pypi
