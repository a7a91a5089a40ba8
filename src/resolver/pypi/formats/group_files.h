#pragma once

// `--group` also takes a requirements file or tox.ini, where older projects list what tests need.

#include <string>
#include <string_view>

#include "resolver/pypi/formats/requirements_file.h"

namespace tidegate::pypi::formats {

bool NamesGroupFile(std::string_view group);
Result<RequirementsFile> ReadGroupFile(const ProjectFiles& files, const std::string& path);

/// Gives `root` a group for each file that is selected.
Status AddGroupFiles(Reading& reading, Declared& root);

/// A tox.ini of only the settings that ReadGroupFile() reads.
std::string ToxNeedsOnly(std::string_view text);

}  // namespace tidegate::pypi::formats
