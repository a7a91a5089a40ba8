#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ecosystems/project.h"
#include "gate/report.h"
#include "workflow/run/contract.h"

namespace tidegate {

/// Whether some ecosystem runs a file of this name as a script that says what it needs.
bool LooksLikeScript(std::string_view name);

/// A run whose target is such a script, and whose command is only the script's arguments.
struct InlineScript {
  /// Nothing if the target is no script. An image's tag outranks one.
  static Result<std::optional<InlineScript>> Of(Context& context, const RunRequest& request);

  /// The report of its project's build, speaking of the script instead of files that are made up.
  Report Reworded(const Report& report) const;

  /// The files of a project that needs what the script does.
  FileTexts project;
  /// The script's folder, unless the request names an input.
  std::string input;
  /// From the input's folder.
  std::string path;
  std::string text;
  std::vector<std::string> command;
};

}  // namespace tidegate
