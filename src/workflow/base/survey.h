#pragma once

#include <string>
#include <vector>

#include "imagebuild/file_tree.h"
#include "workflow/base/base_facts.h"

namespace tidegate {

/// Learns what a flattened base image holds from its files and its config's `environment`, and runs
/// nothing. Code::kBadInput if it has no C library that packages are built for.
Result<BaseFacts> SurveyBase(const FileTree& root, const std::vector<std::string>& environment);

}  // namespace tidegate
