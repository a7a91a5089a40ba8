#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate::pypi {

/// What a command calls. Both are dotted names, so they are safe as they stand in Python source.
struct EntryPoint {
  std::string module;
  std::string function;
};

/// By command, which is a plain file name.
using EntryPoints = std::map<std::string, EntryPoint>;

/// The console and GUI scripts of an entry_points.txt. Fails with Code::kBadInput.
Result<EntryPoints> ReadEntryPoints(std::string_view text);

}  // namespace tidegate::pypi
