#pragma once

// Reading and loading for the commands that build nothing. What those show is stored like any other
// fact, and the command is then made to judge again, so it needs no rule of its own.

#include <functional>
#include <string>
#include <vector>

#include "workflow/loading.h"

namespace tidegate {

struct CodeCheck {
  /// What these name is read whatever its age and standing.
  std::vector<std::string> specs;
  /// If so, only the most pressing of the other releases are loaded.
  bool is_whole_project = false;
  /// If so, one denial stops all, and nobody is made to wait for loads beside it.
  bool is_one_install = false;
  /// Null to load nothing, and say nothing of that.
  LoadRunner load;
};

/// Has `judge` fill `report`, and reads and loads those of the releases in it that call for that.
/// Whenever one turns out to be held, it empties `report` and calls `judge` again, which may then
/// choose another.
void JudgeWithCode(const Context& home, const CodeCheck& check, Report& report,
                   const std::function<void(Context&)>& judge);

}  // namespace tidegate
