#pragma once

#include <map>
#include <string>

#include "core/process.h"

namespace tidegate::test {

/// Runs a program of this machine with only PATH and the given variables. Throws if it is missing.
ProcessOutput RunTool(std::string_view program, std::vector<std::string> arguments,
                      const Path& directory = "/", std::vector<std::string> environment = {});

/// Each path below a folder, with its kind, permissions, and its content's hash or link's target.
using Listing = std::map<std::string, std::string>;
Listing ListTree(const Path& folder);
/// One line for each path at which the two differ.
std::string Differences(const Listing& expected, const Listing& actual);

/// Has fsck.erofs check a layer and unpack it into a new folder. Throws if it objects.
void ExtractErofs(const Path& layer, const Path& folder);

}  // namespace tidegate::test
