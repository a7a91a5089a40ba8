#pragma once

#include <string>
#include <vector>

#include "core/file.h"
#include "resolver/npm/selection.h"

namespace tidegate::cli {

/// Arguments that are either specs or one project. With none, the project is the current folder.
struct PackageArguments {
  static Result<PackageArguments> Parse(std::vector<std::string> arguments);

  std::vector<std::string> specs;
  Path project;
};

/// Reads the values of --omit.
Result<npm::Omit> ParseOmit(const std::vector<std::string>& values);

}  // namespace tidegate::cli
