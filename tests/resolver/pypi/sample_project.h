#pragma once

#include <map>
#include <string>

#include "resolver/pypi/formats/python_project.h"

namespace tidegate::test {

/// Contents by path.
using SampleFiles = std::map<std::string, std::string>;

Result<pypi::PythonProject> LoadSample(const SampleFiles& sample, const Selection& selection = {},
                                       const std::string& named = "");
/// The message and hint of a load that must fail as bad input.
std::string RefusalOf(const SampleFiles& sample, const Selection& selection = {},
                      const std::string& named = "");

/// Such as "a>=1, b | dev: c".
std::string NeedsOf(const pypi::PythonProject& project);
/// Such as "a@1 b@2", sorted.
std::string LockedOf(const pypi::PythonProject& project);
/// Such as "app=src lib=libs/lib".
std::string MembersOf(const pypi::PythonProject& project);
/// A line for each: "name, origin, location".
std::string ForeignOf(const pypi::PythonProject& project);

}  // namespace tidegate::test
