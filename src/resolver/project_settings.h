#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/file.h"
#include "gate/finding.h"

namespace tidegate {

/// What a project's tidegate.toml and .npmrc ask for. They can tighten policy, never widen it.
struct ProjectSettings {
  static Result<ProjectSettings> Load(const Path& folder);

  std::vector<std::string> system_packages;
  std::map<Rule, Verdict> rules;
  /// Settings that only an operator may make, or that mean nothing here: "file: key".
  std::vector<std::string> ignored;
};

}  // namespace tidegate
