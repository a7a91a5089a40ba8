#pragma once

// Reports and builds, cut down for a model to read. Text that a package may have written appears
// only as a quoted string under a name that starts with "untrusted", on one line, and bounded.

#include <string>

#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate::mcp {

struct Summary {
  static Summary Of(const Error& error);
  static Result<Summary> OfReport(JsonView report);
  static Result<Summary> OfBuild(JsonView build);
  /// With warnings, advisories and the end of a script's output. `name` picks one package.
  static Result<Summary> Explaining(JsonView report, std::string_view name);

  std::string text;
  Json structured;
  /// The tool could not do its work. A refusal is an answer, not such a failure.
  bool is_error = false;
};

}  // namespace tidegate::mcp
