#pragma once

// The files in which version managers keep a project's Node or Python.

#include <string>
#include <vector>

#include "resolver/project_files.h"

namespace tidegate {

/// What asdf's and mise's .tool-versions gives for a tool, the preferred first. `names` are the
/// tool's, parted by spaces.
Result<std::vector<std::string>> ReadToolVersions(const ProjectFiles& files,
                                                  std::string_view names);

/// The numbers at the start of `text`: "3.12.1" of "3.12.1-dev". Nothing else of such a file is
/// ever quoted, whatever it is a link to.
std::string LeadingNumbers(std::string_view text);

}  // namespace tidegate
